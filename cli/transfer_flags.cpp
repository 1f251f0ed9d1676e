#include "cli/transfer_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <filesystem>

#include "bson/builder.h"
#include "bson/json.h"
#include "transfer/column.h"
#include "transfer/console.h"
#include "transfer/legacy_json.h"
#include "transfer/stream.h"
#include "transfer/text_format.h"

namespace sheaf::cli {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    encoded.append(absl::ascii_isalnum(character)
                       ? std::string(1, character)
                       : fmt::format("%{:02X}", static_cast<uint8_t>(character)));
  }
  return encoded;
}

std::string address_of_host(const Arguments& arguments) {
  std::string host = arguments.text("--host", "127.0.0.1");
  if (arguments.has("--port")) {
    host.append(fmt::format(":{}", arguments.integer("--port", 0, 1, UINT16_MAX)));
  }
  // MongoDB's tools write a replica set as NAME/HOST,HOST.
  const size_t slash = host.find('/');
  return slash == std::string::npos
             ? fmt::format("mongodb://{}/", host)
             : fmt::format("mongodb://{}/?replicaSet={}", host.substr(slash + 1),
                           percent_encoded(host.substr(0, slash)));
}

std::string password_of(const Arguments& arguments) {
  const char* typed = arguments.has("--password") ? "" : getpass("Password: ");
  return arguments.text("--password", typed == nullptr ? "" : typed);
}

std::string with_login(std::string address, const Arguments& arguments,
                       const std::string& database) {
  const size_t hosts = address.find("://") + 3;
  const size_t hosts_end = std::min(address.find_first_of("/?", hosts), address.size());
  if (address.substr(hosts_end, 1) != "/") {
    address.insert(hosts_end, "/");
  }
  const bool names_source = address.contains("authSource=") ||
                            (address.size() > hosts_end + 1 && address[hosts_end + 1] != '?');
  const std::string source = arguments.text(
      "--authenticationDatabase", arguments.has("--username") && !names_source ? database : "");
  if (!source.empty()) {
    address.append(!address.contains('?') ? "?" : "&")
        .append("authSource=" + percent_encoded(source));
  }
  if (!arguments.has("--username")) {
    refuse_flags(arguments, {"--password"}, "needs --username");
    return address;
  }
  if (address.find('@') < hosts_end) {
    fail(Code::kInvalidOptions, "the address already names a user; leave out --username");
  }
  return address.insert(hosts, fmt::format("{}:{}@", percent_encoded(arguments.text("--username")),
                                           percent_encoded(password_of(arguments))));
}

/// A file's name, or a server's hosts without the password and options around them.
std::string describe_location(const std::string& location) {
  if (!client::is_server_address(location)) {
    return location;
  }
  const size_t login_end = location.rfind('@');
  const size_t hosts = login_end != std::string::npos ? login_end + 1 : location.find("://") + 3;
  return location.substr(hosts, location.find_first_of("/?", hosts) - hosts);
}

std::string text_of_file(const std::string& path) {
  std::string text = transfer::InputStream(path).read_all();
  return text.erase(
      0, text.starts_with(transfer::kByteOrderMark) ? transfer::kByteOrderMark.size() : 0);
}

bson::Document parse_document(std::string_view text, std::string_view flag) {
  try {
    return bson::from_json(transfer::modernize_json(text));
  } catch (const transfer::Fault& fault) {
    fail(Code::kFailedToParse, "{} takes a JSON document: {}", flag, fault.cause);
  } catch (const Error& error) {
    fail(error.code(), "{} takes a JSON document: {}", flag, error.what());
  }
}

std::vector<std::string> trimmed_items(const std::string& list, char separator) {
  std::vector<std::string> items = absl::StrSplit(list, separator);
  for (std::string& item : items) {
    item = std::string(transfer::trimmed(item));
  }
  return items;
}

}  // namespace

std::string location_of(const Arguments& arguments, const std::string& address,
                        const std::string& database) {
  allow_one_of(arguments, {"--store", "--uri", "--host"});
  allow_one_of(arguments, {"--store", "--uri", "--port"});
  if (!address.empty()) {
    refuse_flags(arguments, {"--store", "--uri", "--host", "--port"},
                 "names a second store or server");
  }
  if (arguments.has("--uri") && !client::is_server_address(arguments.text("--uri"))) {
    fail(Code::kBadValue,
         "--uri takes an address that starts with mongodb://; a file goes with --store");
  }
  std::string location = arguments.has("--host") || arguments.has("--port")
                             ? address_of_host(arguments)
                         : address.empty() ? arguments.text("--uri", arguments.store())
                                           : address;
  if (client::is_server_address(location)) {
    location = with_login(location, arguments, database);
  } else {
    refuse_flags(arguments, {"--username", "--password", "--authenticationDatabase"},
                 "is for a server; name one with --uri or --host");
  }
  return location;
}

std::unique_ptr<client::Client> open_client(const Arguments& arguments,
                                            const std::string& address) {
  const std::string location =
      location_of(arguments, address, arguments.has("--username") ? arguments.text("--db") : "");
  transfer::Console(!arguments.has("--verbose")).note("using " + describe_location(location));
  return client::open({.path = location});
}

void protect_store(const Arguments& arguments, const std::string& address,
                   const std::string& path) {
  std::error_code either_is_absent;
  if (std::filesystem::equivalent(address.empty() ? arguments.store() : address, path,
                                  either_is_absent)) {
    fail(Code::kInvalidOptions, "{} is the store itself; write to another file", path);
  }
}

Operands::Operands(const Arguments& arguments, std::string_view name) {
  for (const std::string& word : arguments.all(name)) {
    std::string& place =
        client::is_server_address(word) || word.ends_with(".sheaf") ? address : path;
    if (!place.empty()) {
      fail(Code::kInvalidOptions, "give either {} or {}, not both", describe_location(place),
           describe_location(word));
    }
    place = word;
  }
}

std::string database_of(const Arguments& arguments, const client::Client& client,
                        std::string_view otherwise) {
  const std::string named = client.default_database();
  return arguments.text("--db", named.empty() ? otherwise : named);
}

std::vector<std::string> fields_of(const Arguments& arguments) {
  allow_one_of(arguments, {"--fields", "--fieldFile"});
  if (!arguments.has("--fieldFile")) {
    return arguments.has("--fields") ? split_at_commas(arguments.text("--fields"))
                                     : std::vector<std::string>();
  }
  std::vector<std::string> fields =
      trimmed_items(text_of_file(arguments.text("--fieldFile")), '\n');
  std::erase(fields, "");
  if (fields.empty()) {
    fail(Code::kBadValue, "{} names no field", arguments.text("--fieldFile"));
  }
  return fields;
}

bson::Document query_of(const Arguments& arguments) {
  allow_one_of(arguments, {"--query", "--queryFile"});
  return arguments.has("--queryFile")
             ? parse_document(text_of_file(arguments.text("--queryFile")), "--queryFile")
             : document_of(arguments, "--query");
}

bson::Document write_concern_of(const Arguments& arguments) {
  const std::string text = arguments.text("--writeConcern", "{}");
  if (transfer::trimmed(text).starts_with('{')) {
    return parse_document(text, "--writeConcern");
  }
  const bool is_count = std::ranges::all_of(text, absl::ascii_isdigit);
  return bson::document(
      {{"w", is_count ? bson::Value::integer(arguments.integer("--writeConcern", 1, 1, INT32_MAX))
                      : text}});
}

transfer::Selection selection_of(const Arguments& arguments, const client::Client& client) {
  return {.database = database_of(arguments, client, ""),
          .collection = arguments.text("--collection"),
          .excluded_collections = arguments.all("--excludeCollection"),
          .excluded_prefixes = arguments.all("--excludeCollectionsWithPrefix")};
}

bson::Document document_of(const Arguments& arguments, std::string_view flag) {
  return parse_document(arguments.text(flag, "{}"), flag);
}

std::vector<std::string> split_at_commas(std::string_view list) {
  return trimmed_items(std::string(list), ',');
}

std::string_view file_type_of(const Arguments& arguments, std::string_view path) {
  static constexpr Choice<std::string_view> kTypes[] = {
      {"json", "json"}, {"csv", "csv"}, {"tsv", "tsv"}};
  std::string name = absl::AsciiStrToLower(std::string(path));
  name.resize(name.size() - (name.ends_with(".gz") ? 3 : 0));
  const auto* implied = find_by_name(kTypes, name.substr(name.rfind('.') + 1));
  return arguments.has("--type") || implied == nullptr ? choose(arguments, "--type", kTypes)
                                                       : implied->meaning;
}

void allow_one_of(const Arguments& arguments, std::initializer_list<std::string_view> flags) {
  std::string_view given;
  for (const std::string_view flag : flags) {
    if (arguments.has(flag) && !std::exchange(given, given.empty() ? flag : given).empty()) {
      fail(Code::kInvalidOptions, "{} and {} do not go together", given, flag);
    }
  }
}

void refuse_flags(const Arguments& arguments, std::initializer_list<std::string_view> flags,
                  std::string_view reason) {
  for (const std::string_view flag : flags) {
    if (arguments.has(flag)) {
      fail(Code::kInvalidOptions, "{} {}", flag, reason);
    }
  }
}

}  // namespace sheaf::cli
