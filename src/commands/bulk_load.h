#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bson/view.h"
#include "commands/engine.h"

namespace sheaf::commands {

struct LoadOptions {
  enum class Mode { kInsert, kUpsert, kMerge, kDelete };

  std::string database;
  std::string collection;
  /// Replaces the collection, with its indexes and options.
  bool drop = false;
  /// For a collection that the load makes, as `create` takes them. It cannot make a view.
  bson::Document creation_options;
  Mode mode = Mode::kInsert;
  /// What identifies a document in every mode but kInsert.
  std::vector<std::string> match_fields = {"_id"};
  /// Makes the first rejected document fail the whole load.
  bool stop_on_error = false;
  bool bypass_validation = false;
};

struct LoadResult {
  /// A document that a unique index, a validator or a limit refused.
  struct Rejection {
    /// Its place among all that were added, from 0.
    uint64_t ordinal;
    std::string reason;
  };
  static constexpr size_t kListedRejections = 1000;

  /// Inserted, changed or deleted.
  uint64_t applied = 0;
  uint64_t rejected = 0;
  /// Up to kListedRejections of them, by ordinal.
  std::vector<Rejection> rejections;
};

/// Loads many documents in bounded memory, all or nothing: nobody sees any before `commit`, and
/// without it the store is as it was. One thread uses it at a time.
class BulkLoad {
 public:
  BulkLoad(Engine& engine, LoadOptions options);
  ~BulkLoad();

  /// Takes the next valid documents, and gives an `_id` to those without. It borrows them only for
  /// the call. A megabyte or more at a time is fastest.
  void add(std::span<const bson::View> documents);

  /// Returns once everything is on disk.
  LoadResult commit();

 private:
  class Strategy;
  std::unique_ptr<Strategy> strategy_;
};

}  // namespace sheaf::commands
