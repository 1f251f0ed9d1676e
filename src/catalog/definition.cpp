#include "catalog/definition.h"

#include <algorithm>

#include "base/random.h"
#include "index/kinds.h"

namespace sheaf::catalog {
namespace {

using bson::Value;

/// A wildcard index over documents that use data as field names would list paths without end.
constexpr size_t kMostArrayPaths = 1024;

std::string counters_key(std::string_view uuid) {
  return std::string("counters/").append(uuid);
}

uint32_t slot_in(Value value) {
  return static_cast<uint32_t>(value.as_integer());
}

IndexDefinition read_index(bson::View stored, storage::RecordTable documents) {
  IndexDefinition index{
      .id = stored["id"].as_integer(),
      .specification = bson::Document(stored["specification"].as_view()),
      .state = {documents, {slot_in(stored["entries"])}, {slot_in(stored["summaries"])}, {}},
      .has_summaries = stored.contains("summaries"),
      .key_version = std::string(stored["keyVersion"].as_string()),
  };
  for (const bson::Field path : stored["arrayPaths"].as_view()) {
    index.state.array_paths.emplace_back(path.value.as_string());
  }
  if (stored.contains("builder")) {
    index.build = {stored["builder"].as_integer(), {slot_in(stored["changes"])}};
  }
  return index;
}

void write_index(const IndexDefinition& index, bson::Builder& stored) {
  Arena arena;
  stored.append("id", index.id)
      .append("specification", index.specification)
      .append("entries", Value::integer(index.state.entries.slot))
      .append("summaries",
              index.has_summaries ? Value::integer(index.state.summaries.slot) : Value())
      .append("keyVersion", index.key_version)
      .append("arrayPaths", bson::array_of(index.state.array_paths, arena));
  if (index.build) {
    stored.append("builder", index.build->owner)
        .append("changes", Value::integer(index.build->changes.slot));
  }
}

}  // namespace

IndexDefinition IndexDefinition::create(storage::Transaction& transaction,
                                        bson::Document specification,
                                        storage::RecordTable documents) {
  IndexDefinition created{.id = load<int64_t>(random_bytes(8).data()),
                          .specification = std::move(specification)};
  Arena arena;
  const std::unique_ptr<const index::Index> index = index::make_index(created.specification, arena);
  created.key_version = index->key_version();
  created.has_summaries = index->has_summaries();
  created.state.documents = documents;
  created.state.entries = transaction.create_entry_table();
  if (created.has_summaries) {
    created.state.summaries = transaction.create_record_table();
  }
  return created;
}

void IndexDefinition::drop_tables(storage::Transaction& transaction) const {
  transaction.drop(state.entries);
  if (has_summaries) {
    transaction.drop(state.summaries);
  }
  if (build) {
    transaction.drop(build->changes);
  }
}

bool IndexDefinition::note_arrays(std::span<const std::string_view> paths) {
  std::vector<std::string>& known = state.array_paths;
  bool changed = false;
  for (const std::string_view path : paths) {
    const auto place = std::ranges::lower_bound(known, path);
    if ((place != known.end() && *place == path) ||
        (known.size() == 1 && known.front() == index::IndexState::kAnyPath)) {
      continue;
    }
    changed = true;
    known.emplace(place, path);
    if (known.size() > kMostArrayPaths || path == index::IndexState::kAnyPath) {
      known.assign(1, std::string(index::IndexState::kAnyPath));
    }
  }
  return changed;
}

Definition Definition::create(storage::Transaction& transaction, bson::View options) {
  Definition created{.uuid = random_uuid(), .options = bson::Document(options)};
  if (!options.contains("viewOn")) {
    created.documents = transaction.create_record_table();
    const bson::Document on_id = bson::document({{"v", 2},
                                                 {"key", bson::document({{"_id", 1}})},
                                                 {"name", "_id_"},
                                                 {"collation", options["collation"]}});
    created.indexes.push_back(IndexDefinition::create(transaction, on_id, *created.documents));
  }
  return created;
}

void Definition::drop_tables(storage::Transaction& transaction) const {
  for (const IndexDefinition& index : indexes) {
    index.drop_tables(transaction);
  }
  if (documents) {
    transaction.drop(*documents);
  }
  transaction.erase_row(counters_key(uuid));
}

Definition Definition::from_bson(bson::View stored) {
  Definition definition{.uuid = std::string(stored["uuid"].as_binary().bytes),
                        .options = bson::Document(stored["options"].as_view())};
  if (stored.contains("documents")) {
    definition.documents = {slot_in(stored["documents"])};
  }
  for (const bson::Field index : stored["indexes"].as_view()) {
    definition.indexes.push_back(read_index(index.value.as_view(), *definition.documents));
  }
  return definition;
}

bson::Document Definition::to_bson() const {
  Arena arena;
  bson::Builder stored;
  stored.append("uuid", Value::binary({bson::Binary::kUuid, uuid}, arena))
      .append("options", options)
      .append("documents", documents ? Value::integer(documents->slot) : Value())
      .open_array("indexes");
  for (const IndexDefinition& index : indexes) {
    write_index(index, stored.push_document());
    stored.close();
  }
  return stored.close().finish();
}

IndexDefinition* Definition::index_with_id(int64_t id) {
  const auto found = std::ranges::find(indexes, id, &IndexDefinition::id);
  return found != indexes.end() ? &*found : nullptr;
}

Counters Counters::load(const storage::Transaction& transaction, std::string_view uuid) {
  const std::string key = counters_key(uuid);
  const std::optional<storage::Row> row = transaction.row(key);
  if (!row) {
    return {};
  }
  const char* stored = row->verified_payload(key).data();
  return {{sheaf::load<uint64_t>(stored)}, sheaf::load<uint64_t>(stored + 8)};
}

void Counters::save(storage::Transaction& transaction, std::string_view uuid) const {
  std::string stored;
  append_little_endian(stored, least_free_id.value);
  append_little_endian(stored, bytes);
  transaction.put_row(counters_key(uuid), stored);
}

}  // namespace sheaf::catalog
