#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bson/view.h"
#include "index/access.h"
#include "storage/transaction.h"

namespace sheaf::catalog {

/// What the catalog stores about one index.
struct IndexDefinition {
  /// An index that is being built: writers only note which records they have changed.
  struct Build {
    /// The token of the builder's claim.
    int64_t owner;
    storage::RecordTable changes;
  };

  /// Never repeats, so that a cursor can tell its index from a later one in the same table.
  int64_t id = 0;
  bson::Document specification;
  index::IndexState state;
  bool has_summaries = false;
  std::string key_version;
  std::optional<Build> build;

  std::string_view name() const { return specification["name"].as_string(); }

  /// Takes empty tables for a normalised specification.
  static IndexDefinition create(storage::Transaction& transaction, bson::Document specification,
                                storage::RecordTable documents);
  void drop_tables(storage::Transaction& transaction) const;

  /// Adds to `state.array_paths`, and says whether that changed them.
  bool note_arrays(std::span<const std::string_view> paths);
};

/// What the catalog stores about one collection or view: a plain value, to edit and save.
struct Definition {
  /// Sixteen bytes, which survive a rename and no other change of identity.
  std::string uuid;
  /// As `listCollections` gives them.
  bson::Document options;
  /// Nothing for a view.
  std::optional<storage::RecordTable> documents;
  /// The one on `_id` comes first.
  std::vector<IndexDefinition> indexes;

  /// Takes empty tables for normalised options.
  static Definition create(storage::Transaction& transaction, bson::View options);
  void drop_tables(storage::Transaction& transaction) const;

  static Definition from_bson(bson::View stored);
  bson::Document to_bson() const;

  /// Null if there is none.
  IndexDefinition* index_with_id(int64_t id);
};

/// What changes with a collection's documents, and is therefore kept apart from its Definition.
struct Counters {
  /// At least one more than the id of any record that was deleted from the end of the table.
  storage::RecordId least_free_id{1};
  /// The size of all documents; kept for capped collections only.
  uint64_t bytes = 0;

  static Counters load(const storage::Transaction& transaction, std::string_view uuid);
  void save(storage::Transaction& transaction, std::string_view uuid) const;
};

}  // namespace sheaf::catalog
