#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/table.h"
#include "cli/command.h"
#include "client/client.h"
#include "transfer/selection.h"

/// The flags that the commands which move data share with MongoDB's tools and with each other.
namespace sheaf::cli {

template <size_t... kSizes>
constexpr auto join_flags(const std::array<Flag, kSizes>&... groups) {
  std::array<Flag, (kSizes + ...)> joined;
  auto* next = joined.data();
  ((next = std::ranges::copy(groups, next).out), ...);
  return joined;
}

inline constexpr Flag kQuietFlag{"--quiet", "", "Report only errors and what is left out"};
inline constexpr Flag kWriteConcernFlag{"--writeConcern", "W",
                                        "For a server: majority, a number, or a document"};

inline constexpr std::array kServerFlags{
    Flag{"--uri", "ADDRESS", "Use the server at this mongodb:// address, and not a file"},
    Flag{"--port", "N", "Use the server on this port"},
    Flag{"-u,--username", "NAME", "Log in to the server"},
    Flag{"-p,--password", "TEXT", "The password (default: ask for it)"},
    Flag{"--authenticationDatabase", "NAME", "Where the user is defined (default: the database)"},
};

inline constexpr std::array kConnectionFlags = join_flags(
    std::array{Flag{"-h,--host", "HOST", "Use the server on this HOST or HOST:PORT"}}, kServerFlags,
    std::array{kQuietFlag, Flag{"-v,--verbose", "", "Also say which store or server is used"}});

inline constexpr std::array kFieldFlags{
    Flag{"-f,--fields", "A,B", "The fields, in order"},
    Flag{"--fieldFile", "FILE", "The same, one on each line of a file"},
};

inline constexpr std::array kQueryFlags{
    Flag{"-q,--query", "JSON", "Take only the documents that match"},
    Flag{"--queryFile", "FILE", "The same, from a file"},
};

inline constexpr std::array kSelectionFlags{
    Flag{"-d,--db", "NAME", "Only this database"},
    Flag{"-c,--collection", "NAME", "Only this collection"},
    Flag{"--excludeCollection", "NAME", "Leave out this collection", Flag::Use::kRepeated},
    Flag{"--excludeCollectionsWithPrefix", "TEXT", "Leave out the collections that start so",
         Flag::Use::kRepeated},
};

/// The store or the server, with its login, that `--host` and `kServerFlags` name. `address` is one
/// that was given without a flag, and `database` where a user is looked for; both may be empty.
std::string location_of(const Arguments& arguments, const std::string& address,
                        const std::string& database);

/// Opens the store or the server that `kConnectionFlags` name. `address` is one that was given
/// without a flag, or empty.
std::unique_ptr<client::Client> open_client(const Arguments& arguments, const std::string& address);

/// The positional arguments called `name`: at most one store or server, and at most one other path.
struct Operands {
  Operands(const Arguments& arguments, std::string_view name);

  std::string address;
  std::string path;
};

/// Throws if writing to `path` would destroy the store that `open_client` opens.
void protect_store(const Arguments& arguments, const std::string& address, const std::string& path);

/// `--db`, else the database in the server's address, else `otherwise`.
std::string database_of(const Arguments& arguments, const client::Client& client,
                        std::string_view otherwise);

std::vector<std::string> fields_of(const Arguments& arguments);
bson::Document query_of(const Arguments& arguments);
bson::Document write_concern_of(const Arguments& arguments);
transfer::Selection selection_of(const Arguments& arguments, const client::Client& client);

/// A flag's value as Extended JSON or in the shell's notation; empty if it was not given.
bson::Document document_of(const Arguments& arguments, std::string_view flag);

std::vector<std::string> split_at_commas(std::string_view list);

/// "json", "csv" or "tsv": `--type`, else what the name of the file says, else "json".
std::string_view file_type_of(const Arguments& arguments, std::string_view path);

/// Throws if more than one of the flags was given.
void allow_one_of(const Arguments& arguments, std::initializer_list<std::string_view> flags);

/// Throws, with "FLAG `reason`", if any of the flags was given.
void refuse_flags(const Arguments& arguments, std::initializer_list<std::string_view> flags,
                  std::string_view reason);

template <typename Meaning>
struct Choice {
  std::string_view name;
  Meaning meaning;
};

/// The meaning of the flag's value, or that of the first choice if it was not given.
template <typename Meaning, size_t kCount>
Meaning choose(const Arguments& arguments, std::string_view flag,
               const Choice<Meaning> (&choices)[kCount]) {
  if (const auto* choice = find_by_name(choices, arguments.text(flag, choices[0].name))) {
    return choice->meaning;
  }
  std::string names;
  for (const Choice<Meaning>& choice : choices) {
    names.append(names.empty() ? "" : ", ").append(choice.name);
  }
  fail(Code::kBadValue, "{} takes one of {}; not '{}'", flag, names, arguments.text(flag));
}

}  // namespace sheaf::cli
