// A dump folder has a folder for each database, and in that NAME.bson and NAME.metadata.json for
// each collection. A view has only the second.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "transfer/bson_stream.h"
#include "transfer/dump_format.h"

namespace sheaf::transfer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDocumentsSuffix = ".bson";
constexpr std::string_view kMetadataSuffix = ".metadata.json";
constexpr std::string_view kGzipSuffix = ".gz";

/// A name as a URL's query has it, so that it cannot lead to another folder.
std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char character : name) {
    if (absl::ascii_isalnum(character) || std::string_view("-_.~").contains(character)) {
      escaped.push_back(character);
    } else {
      escaped.append(character == ' ' ? "+"
                                      : fmt::format("%{:02X}", static_cast<uint8_t>(character)));
    }
  }
  return escaped;
}

/// A name that is too long for a file ends in its hash instead; the metadata has it whole.
std::string file_stem_for(std::string_view name) {
  constexpr size_t kLongestStem = 238;
  constexpr size_t kKeptBytes = 208;
  std::string stem = escape_name(name);
  if (stem.size() <= kLongestStem) {
    return stem;
  }
  std::array<unsigned char, SHA_DIGEST_LENGTH> hash{};
  SHA1(reinterpret_cast<const unsigned char*>(name.data()), name.size(), hash.data());
  const size_t cut_escape = stem.substr(0, kKeptBytes).find('%', kKeptBytes - 2);
  stem.resize(kKeptBytes);
  if (cut_escape != std::string::npos) {
    std::fill(stem.begin() + static_cast<ptrdiff_t>(cut_escape), stem.end(), '_');
  }
  return stem + "%24" +
         absl::WebSafeBase64Escape({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

std::string unescape_name(std::string_view escaped) {
  std::string name;
  for (size_t at = 0; at < escaped.size(); ++at) {
    uint8_t byte = escaped[at] == '+' ? ' ' : escaped[at];
    const std::string_view digits = escaped.substr(at + 1, 2);
    if (byte == '%' && digits.size() == 2 && std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      std::from_chars(digits.begin(), digits.end(), byte, 16);
      at += 2;
    }
    name.push_back(static_cast<char>(byte));
  }
  return name;
}

class FolderWriter final : public DumpWriter {
 public:
  explicit FolderWriter(DumpLocation location) : location_(std::move(location)) {}

  void begin(const Schema& schema) override {
    const fs::path folder = fs::path(location_.path) / schema.database;
    if (schema.database.find_first_of("./") != std::string::npos) {
      fail(Code::kInvalidNamespace, "'{}' cannot be the name of a database", schema.database);
    }
    if (std::error_code error; !fs::create_directories(folder, error) && error) {
      fail(Code::kFileNotOpen, "cannot create {}: {}", folder.string(), error.message());
    }
    stem_ = folder / file_stem_for(schema.name);
    if (!schema.is_view()) {
      documents_.emplace(path_with(kDocumentsSuffix, location_.gzip), location_.gzip);
    }
  }

  void write(std::string_view documents) override { documents_->write(documents); }

  void end(const Schema& schema) override {
    OutputStream metadata(path_with(kMetadataSuffix, location_.gzip), location_.gzip);
    metadata.write(schema.to_metadata());
    if (!schema.is_view()) {
      documents_->finish();
    }
    metadata.finish();
    // An earlier dump into this folder may have had the other form.
    for (const std::string_view suffix : {kDocumentsSuffix, kMetadataSuffix}) {
      fs::remove(path_with(suffix, !location_.gzip));
    }
  }

 private:
  std::string path_with(std::string_view suffix, bool gzip) const {
    return fmt::format("{}{}{}", stem_, suffix, gzip ? kGzipSuffix : "");
  }

  DumpLocation location_;
  std::string stem_;
  std::optional<OutputStream> documents_;
};

/// What is left of the path of a dump's file without its suffixes; nothing for any other file.
std::optional<std::string> stem_of(const fs::path& file) {
  // macOS leaves such a companion beside each file that it copies to a foreign disk.
  if (file.filename().string().starts_with("._")) {
    return std::nullopt;
  }
  std::string_view name = file.native();
  name.remove_suffix(name.ends_with(kGzipSuffix) ? kGzipSuffix.size() : 0);
  for (const std::string_view suffix : {kDocumentsSuffix, kMetadataSuffix}) {
    if (name.ends_with(suffix)) {
      return std::string(name.substr(0, name.size() - suffix.size()));
    }
  }
  return std::nullopt;
}

std::string name_of_folder(const fs::path& folder) {
  return fs::weakly_canonical(fs::absolute(folder / ".")).filename();
}

class FolderReader final : public DumpReader {
 public:
  FolderReader(const DumpLocation& location, const Selection& selection, Console& console)
      : prefers_gzip_(location.gzip), selection_(selection), console_(console) {
    const fs::path root = location.path;
    if (!fs::exists(root)) {
      fail(Code::kFileNotOpen, "there is no {} to restore from", root.string());
    }
    const auto database_in = [&](const fs::path& folder) {
      return selection.database.empty() ? name_of_folder(folder) : selection.database;
    };
    if (!fs::is_directory(root)) {
      add(stem_of(root).value_or(root), database_in(root.parent_path()), selection.collection);
      return;
    }
    const std::set<fs::path> entries(fs::directory_iterator(root), {});
    for (const fs::path& entry : entries) {
      if (fs::is_directory(entry)) {
        add_folder(entry, entry.filename());
      }
    }
    if (schemas_.empty()) {
      add_folder(root, database_in(root));
    } else if (!find_file(root / "oplog", kDocumentsSuffix).empty()) {
      console.omit("left out the dump's oplog: Sheaf does not replay one");
    }
  }

  std::span<const Schema> schemas() const override { return schemas_; }

  bool read(DumpPiece& piece) override {
    while (next_ < schemas_.size() && schemas_[next_].is_view()) {
      ++next_;
    }
    if (next_ == schemas_.size()) {
      return false;
    }
    if (!stream_) {
      // A document's length may look like the start of gzip, so here the name decides.
      const std::string& file = files_[next_];
      stream_.emplace(file.ends_with(kGzipSuffix) ? InputStream(file)
                                                  : InputStream::uncompressed(file));
    }
    stream_->read_batch(piece.batch);
    piece.collection = next_;
    piece.is_last = stream_->has_ended();
    if (piece.is_last) {
      stream_.reset();
      ++next_;
    }
    return true;
  }

 private:
  /// Empty if there is none.
  std::string find_file(const std::string& stem, std::string_view suffix) const {
    const std::string plain = stem + std::string(suffix);
    std::string compressed = plain + std::string(kGzipSuffix);
    if (fs::exists(compressed)) {
      if (!prefers_gzip_ && fs::exists(plain)) {
        fail(Code::kInvalidOptions,
             "{} is there both plain and compressed; give --gzip for the second, or remove one",
             plain);
      }
      return compressed;
    }
    return fs::exists(plain) ? plain : "";
  }

  void add_folder(const fs::path& folder, const std::string& database) {
    std::set<std::string> stems;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (std::optional<std::string> stem = stem_of(entry.path())) {
        stems.insert(std::move(*stem));
      }
    }
    for (const std::string& stem : stems) {
      add(stem, database, {});
    }
  }

  void add(const std::string& stem, const std::string& database, const std::string& new_name) {
    Schema schema{database, unescape_name(fs::path(stem).filename().string())};
    if (const std::string metadata = find_file(stem, kMetadataSuffix); !metadata.empty()) {
      const std::string json = InputStream(metadata).read_all();
      try {
        schema.read_metadata(json);
      } catch (const Error& error) {
        fail(error.code(), "{}: {}", metadata, error.what());
      }
    }
    schema.name = new_name.empty() ? schema.name : new_name;
    if (!selection_.has(schema.database, schema.name) || !can_move(schema, selection_, console_)) {
      return;
    }
    files_.push_back(find_file(stem, kDocumentsSuffix));
    if (files_.back().empty() && !schema.is_view()) {
      fail(Code::kFileNotOpen, "the dump lacks {}{}", stem, kDocumentsSuffix);
    }
    schemas_.push_back(std::move(schema));
  }

  bool prefers_gzip_;
  const Selection& selection_;
  Console& console_;
  std::vector<Schema> schemas_;
  /// The documents of each schema.
  std::vector<std::string> files_;
  size_t next_ = 0;
  std::optional<BsonStream> stream_;
};

}  // namespace

bool is_file_of_dump_folder(const std::string& path) {
  return stem_of(path).has_value();
}

std::unique_ptr<DumpWriter> write_folder(const DumpLocation& location) {
  return std::make_unique<FolderWriter>(location);
}

std::unique_ptr<DumpReader> read_folder(const DumpLocation& location, const Selection& selection,
                                        Console& console) {
  return std::make_unique<FolderReader>(location, selection, console);
}

}  // namespace sheaf::transfer
