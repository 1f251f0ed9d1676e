#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "transfer/batch.h"
#include "transfer/schema.h"

/// The two forms in which mongodump and mongorestore keep collections.
namespace sheaf::transfer {

struct DumpLocation {
  /// For an archive, "-" is the standard stream. A folder's reader also takes one database's
  /// folder, or one `.bson` file.
  std::string path;
  bool is_archive = false;
  /// A reader finds that out for itself, and needs this only where a folder has both kinds.
  bool gzip = false;
};

/// Takes each of the schemas that it was opened with in turn: `begin`, any `write`, `end`.
class DumpWriter {
 public:
  virtual ~DumpWriter() = default;

  virtual void begin(const Schema& schema) = 0;
  /// Whole documents, end to end.
  virtual void write(std::string_view documents) = 0;
  virtual void end(const Schema& schema) = 0;
  virtual void finish() {}
};

/// Some documents of one collection. Their lengths have been checked, and their contents have not.
struct DumpPiece {
  /// A position in the reader's `schemas`.
  size_t collection = 0;
  Batch batch;
  /// Every collection has a last piece, which may be empty. Views have no pieces.
  bool is_last = false;
};

class DumpReader {
 public:
  virtual ~DumpReader() = default;

  /// What the dump has of the selection.
  virtual std::span<const Schema> schemas() const = 0;
  /// False at the end. The pieces of several collections may alternate.
  virtual bool read(DumpPiece& piece) = 0;
};

/// Whether the name is that of a collection's documents or metadata.
bool is_file_of_dump_folder(const std::string& path);

std::unique_ptr<DumpWriter> write_folder(const DumpLocation& location);
std::unique_ptr<DumpWriter> write_archive(const DumpLocation& location,
                                          std::span<const Schema> schemas,
                                          std::string_view server_version);

/// The selection's database also names the target of a single database's folder or of a single
/// file, and its collection that of a single file.
std::unique_ptr<DumpReader> read_folder(const DumpLocation& location, const Selection& selection,
                                        Console& console);
std::unique_ptr<DumpReader> read_archive(const DumpLocation& location, const Selection& selection,
                                         Console& console);

}  // namespace sheaf::transfer
