#include "catalog/collection.h"

#include "bson/json.h"
#include "index/kinds.h"

namespace sheaf::catalog {

void CollectionIndex::keys_of(bson::View document, index::Keys& keys) const {
  keys.clear();
  if (spec().partial_filter) {
    expr::Context context{.arena = &keys.arena()};
    if (!spec().partial_filter->matches(document, context)) {
      return;
    }
  }
  kind->emit_keys(document, keys);
  keys.finish();
}

Collection::Collection(Name name, Definition definition, const Collection* predecessor)
    : name_(std::move(name)),
      definition_(std::move(definition)),
      options_(definition_.options, arena_) {
  const bool continues =
      predecessor != nullptr && predecessor->definition_.uuid == definition_.uuid;
  activity_ = continues ? predecessor->activity_ : std::make_shared<Activity>();
  for (const IndexDefinition& index : definition_.indexes) {
    const CollectionIndex* earlier = continues ? predecessor->index_with_id(index.id) : nullptr;
    std::unique_ptr<const index::Index> kind = index::make_index(index.specification, arena_);
    const bool is_stale = kind->key_version() != index.key_version;
    indexes_.push_back({&index, std::move(kind),
                        earlier != nullptr ? earlier->usage : std::make_shared<IndexUsage>(),
                        is_stale});
  }
}

const CollectionIndex* Collection::index_named(std::string_view name) const {
  for (const CollectionIndex& index : indexes_) {
    if (index.spec().name == name) {
      return &index;
    }
  }
  return nullptr;
}

const CollectionIndex* Collection::index_with_id(int64_t id) const {
  for (const CollectionIndex& index : indexes_) {
    if (index.definition->id == id) {
      return &index;
    }
  }
  return nullptr;
}

Error duplicate_key_error(const Name& name, const CollectionIndex& index, bson::View document,
                          std::string_view key) {
  const bson::Document values = index.kind->key_values(document, key);
  const bson::Document details =
      bson::document({{"keyPattern", index.spec().key}, {"keyValue", values}});
  return {Code::kDuplicateKey,
          fmt::format("E11000 duplicate key error collection: {} index: {} dup key: {}",
                      name.full(), index.spec().name, bson::to_display(values)),
          std::string(details.view().bytes())};
}

}  // namespace sheaf::catalog
