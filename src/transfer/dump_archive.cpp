// An archive is a magic number, a header, one document for each collection and a terminator; then
// blocks, each a heading that names a collection, some of its documents and a terminator. A
// collection's last block has no documents, and its heading has the CRC-64 of them all.
#include <lzma.h>

#include <algorithm>
#include <map>

#include "bson/builder.h"
#include "bson/options.h"
#include "transfer/bson_stream.h"
#include "transfer/dump_format.h"

namespace sheaf::transfer {
namespace {

constexpr uint32_t kMagicNumber = 0x8199'E26D;
constexpr uint32_t kTerminator = 0xFFFF'FFFF;
constexpr std::string_view kFormatVersion = "0.1";

uint64_t extend_checksum(uint64_t checksum, std::string_view bytes) {
  return lzma_crc64(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), checksum);
}

class ArchiveWriter final : public DumpWriter {
 public:
  ArchiveWriter(const DumpLocation& location, std::span<const Schema> schemas,
                std::string_view server_version)
      : output_(location.path, location.gzip) {
    if (output_.is_terminal()) {
      fail(Code::kInvalidOptions,
           "an archive is not for a terminal; give --archive=FILE, or a pipe");
    }
    write_marker(kMagicNumber);
    write_document({{"concurrent_collections", 1},
                    {"version", kFormatVersion},
                    {"server_version", server_version},
                    {"tool_version", "sheaf " SHEAF_VERSION}});
    for (const Schema& schema : schemas) {
      write_document({{"db", schema.database},
                      {"collection", schema.name},
                      {"metadata", schema.to_metadata()},
                      {"size", 0},
                      {"type", schema.is_view() ? "view" : "collection"}});
    }
    write_marker(kTerminator);
  }

  void begin(const Schema& schema) override {
    checksum_ = 0;
    write_heading(schema, false);
  }

  void write(std::string_view documents) override {
    checksum_ = extend_checksum(checksum_, documents);
    output_.write(documents);
  }

  void end(const Schema& schema) override {
    write_marker(kTerminator);
    write_heading(schema, true);
    write_marker(kTerminator);
  }

  void finish() override { output_.finish(); }

 private:
  void write_marker(uint32_t marker) {
    std::string bytes;
    append_little_endian(bytes, marker);
    output_.write(bytes);
  }

  void write_document(std::initializer_list<bson::Field> fields) {
    output_.write(bson::document(fields).view().bytes());
  }

  void write_heading(const Schema& schema, bool is_last) {
    write_document({{"db", schema.database},
                    {"collection", schema.name},
                    {"EOF", is_last},
                    {"CRC", static_cast<int64_t>(checksum_)}});
  }

  OutputStream output_;
  uint64_t checksum_ = 0;
};

class ArchiveReader final : public DumpReader {
 public:
  ArchiveReader(const DumpLocation& location, const Selection& selection, Console& console)
      : stream_(InputStream(location.path)) {
    if (!stream_.accept(kMagicNumber)) {
      stream_.fail_here(
          "this is not an archive, as dump --archive writes one (sheaf import reads JSON and CSV)");
    }
    if (!stream_.read_document()["version"].is_identical_to(kFormatVersion)) {
      stream_.fail_here("this version of the archive format is not known");
    }
    while (!stream_.accept(kTerminator)) {
      const bson::Options entry(stream_.read_document(), "an archive's list of collections");
      Schema schema{std::string(entry.required_string("db")),
                    std::string(entry.required_string("collection"))};
      if (schema.database.empty()) {
        console.omit("left out the archive's oplog: Sheaf does not replay one");
      } else if (selection.has(schema.database, schema.name)) {
        add(std::move(schema), entry.string("metadata").value_or(""), selection, console);
      }
    }
  }

  std::span<const Schema> schemas() const override { return schemas_; }

  bool read(DumpPiece& piece) override {
    while (in_block_ || !stream_.has_ended()) {
      if (!in_block_) {
        read_heading();
      }
      stream_.read_batch(piece.batch, kTerminator);
      in_block_ = !stream_.accept(kTerminator);
      if (in_block_ && stream_.has_ended()) {
        stream_.fail_here("the file is cut short");
      }
      if (current_ != unfinished_.end()) {
        account_for(piece);
        return true;
      }
    }
    if (!unfinished_.empty()) {
      stream_.fail_here(fmt::format("the file ends before {} does", unfinished_.begin()->first));
    }
    return false;
  }

 private:
  struct Progress {
    size_t collection;
    uint64_t checksum = 0;
  };

  void add(Schema schema, std::string_view metadata, const Selection& selection, Console& console) {
    // Blocks go by the name in the list, whatever the metadata says.
    const std::string listed_name = schema.full_name();
    if (!metadata.empty()) {
      schema.read_metadata(metadata);
    }
    if (!can_move(schema, selection, console)) {
      return;
    }
    if (!schema.is_view()) {
      unfinished_.emplace(listed_name, Progress{schemas_.size()});
    }
    schemas_.push_back(std::move(schema));
  }

  void read_heading() {
    const bson::Options heading(stream_.read_document(), "a block of an archive");
    current_ = unfinished_.find(
        fmt::format("{}.{}", heading.required_string("db"), heading.required_string("collection")));
    is_last_block_ = heading.flag("EOF");
    expected_checksum_ = static_cast<uint64_t>(heading.integer("CRC").value_or(0));
  }

  void account_for(DumpPiece& piece) {
    Progress& progress = current_->second;
    progress.checksum = extend_checksum(progress.checksum, piece.batch.bytes);
    piece.collection = progress.collection;
    piece.is_last = is_last_block_ && !in_block_;
    if (!piece.is_last) {
      return;
    }
    if (progress.checksum != expected_checksum_) {
      stream_.fail_here(
          fmt::format("the documents of {} are damaged: their checksum is wrong", current_->first));
    }
    unfinished_.erase(current_);
  }

  BsonStream stream_;
  std::vector<Schema> schemas_;
  std::map<std::string, Progress> unfinished_;
  /// The block that is being read; `current_` is the end if its collection is not wanted.
  bool in_block_ = false;
  std::map<std::string, Progress>::iterator current_;
  bool is_last_block_ = false;
  uint64_t expected_checksum_ = 0;
};

}  // namespace

std::unique_ptr<DumpWriter> write_archive(const DumpLocation& location,
                                          std::span<const Schema> schemas,
                                          std::string_view server_version) {
  return std::make_unique<ArchiveWriter>(location, schemas, server_version);
}

std::unique_ptr<DumpReader> read_archive(const DumpLocation& location, const Selection& selection,
                                         Console& console) {
  return std::make_unique<ArchiveReader>(location, selection, console);
}

}  // namespace sheaf::transfer
