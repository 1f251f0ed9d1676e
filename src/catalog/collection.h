#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "catalog/collection_options.h"
#include "catalog/definition.h"
#include "catalog/name.h"
#include "index/index_kind.h"

namespace sheaf::catalog {

struct Sample;

/// How often queries of this process have used an index.
struct IndexUsage {
  std::atomic<int64_t> uses = 0;
  int64_t since = now_milliseconds();
};

/// What this process knows about a collection beyond the file. It survives changes of definition.
struct Activity {
  std::atomic<uint64_t> documents_written = 0;
  std::mutex sample_mutex;
  std::shared_ptr<const Sample> sample;
};

/// One index of a Collection.
struct CollectionIndex {
  const IndexDefinition* definition;
  std::unique_ptr<const index::Index> kind;
  std::shared_ptr<IndexUsage> usage;
  /// Its keys were made by other versions of ICU or the stemmer, so it can be neither read nor
  /// kept.
  bool is_stale;

  const index::IndexSpec& spec() const { return kind->spec(); }
  const index::IndexState& state() const { return definition->state; }
  bool is_ready() const { return !definition->build; }
  bool is_on_id() const { return spec().name == "_id_"; }
  bool is_unique() const { return spec().unique || is_on_id(); }

  /// Replaces `keys` with the finished keys of `document`; none if a partial filter leaves it out.
  void keys_of(bson::View document, index::Keys& keys) const;
};

/// A collection or a view as one version of the catalog defines it. Immutable and shared.
class Collection {
 public:
  /// Takes over what this process has counted for `predecessor`, if that is an earlier version.
  Collection(Name name, Definition definition, const Collection* predecessor = nullptr);

  const Name& name() const { return name_; }
  const Definition& definition() const { return definition_; }
  const CollectionOptions& options() const { return options_; }
  bool is_view() const { return !definition_.documents; }
  storage::RecordTable documents() const { return *definition_.documents; }

  /// With those that are hidden or still being built.
  std::span<const CollectionIndex> indexes() const { return indexes_; }
  /// Null if there is none.
  const CollectionIndex* index_named(std::string_view name) const;
  const CollectionIndex* index_with_id(int64_t id) const;

  Activity& activity() const { return *activity_; }

 private:
  Name name_;
  Definition definition_;
  Arena arena_;
  CollectionOptions options_;
  std::vector<CollectionIndex> indexes_;
  std::shared_ptr<Activity> activity_;
};

using CollectionPointer = std::shared_ptr<const Collection>;

/// The E11000 error for `key`, which `document` has in `index`.
Error duplicate_key_error(const Name& name, const CollectionIndex& index, bson::View document,
                          std::string_view key);

}  // namespace sheaf::catalog
