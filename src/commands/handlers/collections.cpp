#include "commands/handlers/collections.h"

#include <map>

#include "commands/handlers/indexes.h"
#include "commands/handlers/sizes.h"
#include "ttl/sweeper.h"

namespace sheaf::commands {
namespace {

using bson::Value;
using catalog::CollectionPointer;
using catalog::Name;
using catalog::WriteTarget;
using storage::WriteSize;

/// Parses a view as `target` now defines it, which throws for a bad pipeline or a cycle.
void check_view(Operation& operation, const WriteTarget& target,
                const catalog::Collection& collection) {
  if (!collection.is_view()) {
    return;
  }
  Statement statement(operation, target.transaction);
  statement.execution.is_dry_run = true;
  try {
    const query::Query parsed(statement.execution, collection.name(), statement.arena);
  } catch (const Error& error) {
    if (error.code() == Code::kViewDepthLimitExceeded) {
      fail(Code::kGraphContainsCycle, "the view {} would read itself, or views more than {} deep",
           collection.name().full(), limits::kViewDepth);
    }
    throw;
  }
}

void check_id_index(const bson::Options& options) {
  const std::optional<bson::View> index = options.document("idIndex");
  if (index && !bson::equal((*index)["key"], bson::document({{"_id", 1}}))) {
    fail(Code::kBadValue, "the key of idIndex must be {{_id: 1}}");
  }
  if (!options.flag("autoIndexId", true)) {
    fail(Code::kInvalidOptions, "every collection has an index on _id");
  }
}

/// The stored options with those that `collMod` names in their place.
bson::Document merged_options(const catalog::Collection& collection, const bson::Options& changes) {
  struct Renamed {
    std::string_view in_command;
    std::string_view stored;
  };
  static constexpr Renamed kChangeable[] = {
      {"validator", "validator"}, {"validationLevel", "validationLevel"},
      {"viewOn", "viewOn"},       {"validationAction", "validationAction"},
      {"pipeline", "pipeline"},   {"cappedSize", "size"},
      {"cappedMax", "max"},
  };
  if (!collection.is_view() && (changes.has("viewOn") || changes.has("pipeline"))) {
    fail(Code::kInvalidOptions, "{} is no view, so it has no viewOn or pipeline",
         collection.name().full());
  }
  bson::Builder merged;
  for (const auto& [in_command, stored] : kChangeable) {
    merged.append(stored, changes[in_command]);
  }
  merged.append_all(collection.definition().options);
  if (changes.has("validator") || changes.has("validationLevel") ||
      changes.has("validationAction")) {
    merged.append("validationLevel", "strict").append("validationAction", "error");
  }
  return catalog::normalize_collection_options(merged.view());
}

bson::Document describe(const catalog::Collection& collection, bool name_only) {
  bson::Builder entry;
  entry.append("name", collection.name().collection())
      .append("type", collection.is_view() ? "view" : "collection");
  if (name_only) {
    return entry.finish();
  }
  entry.append("options", collection.definition().options)
      .open_document("info")
      .append("readOnly", collection.is_view());
  if (collection.is_view()) {
    return entry.close().finish();
  }
  Arena arena;
  entry.append("uuid", Value::binary({bson::Binary::kUuid, collection.definition().uuid}, arena))
      .close();
  return entry.append("idIndex", collection.indexes().front().spec().document).finish();
}

}  // namespace

void run_create(Operation& operation) {
  for (const std::string_view kind : {"timeseries", "clusteredIndex"}) {
    if (operation.request.body.contains(kind)) {
      fail(Code::kCommandNotSupported,
           "{} is not supported; use an ordinary collection, with a TTL or a minmax index on its "
           "time",
           kind);
    }
  }
  const bson::Options options =
      operation.allow({"capped", "size", "max", "validator", "validationLevel", "validationAction",
                       "viewOn", "pipeline", "collation", "idIndex", "autoIndexId"});
  check_id_index(options);
  const Name name = operation.name();
  refuse_reserved(name);
  const bson::Document stored = catalog::normalize_collection_options(options.view());
  operation.write([&](const WriteTarget& target) {
    const CollectionPointer existing = target.catalog.find(target.transaction, name);
    if (!existing) {
      check_view(operation, target, *target.create(name, stored));
    } else if (!bson::equal(existing->definition().options, stored)) {
      fail(Code::kNamespaceExists, "{} already exists, with other options", name.full());
    }
  });
}

void run_drop(Operation& operation) {
  operation.allow({});
  const Name name = operation.name();
  EngineState& engine = operation.engine;
  if (name.collection() == Profiler::kCollection) {
    engine.profiler.clear(name.database());
  }
  if (!engine.catalog.find(engine.store.read(), name)) {
    return;
  }
  const auto drop = [&](const WriteTarget& target) {
    if (const CollectionPointer collection = target.catalog.find(target.transaction, name)) {
      target.catalog.drop(target.transaction, *collection);
      operation.reply
          .append("nIndexesWas",
                  collection->is_view() ? Value() : count_value(collection->indexes().size()))
          .append("ns", name.full());
    }
  };
  operation.write(drop, WriteSize::kLarge);
}

void run_drop_database(Operation& operation) {
  operation.allow({});
  const std::string_view database = operation.request.database;
  EngineState& engine = operation.engine;
  const auto drop = [&](const WriteTarget& target) {
    for (const CollectionPointer& collection : target.catalog.list(target.transaction, database)) {
      authorize(operation.caller, Permission::kDefine, database, collection->name().collection());
      target.catalog.drop(target.transaction, *collection);
    }
    operation.reply.append("dropped", database);
  };
  if (!engine.catalog.list(engine.store.read(), database).empty()) {
    operation.write(drop, WriteSize::kLarge);
  }
  engine.profiler.clear(database);
  engine.query_statistics.clear(database, false);
}

void run_rename_collection(Operation& operation) {
  const bson::Options options = operation.allow({"to", "dropTarget", "stayTemp"});
  const Name from = Name::parse(options.required_string("renameCollection"));
  const Name to = Name::parse(options.required_string("to"));
  for (const Name* name : {&from, &to}) {
    refuse_reserved(*name);
    authorize(operation.caller, Permission::kWrite, name->database(), name->collection());
  }
  const auto rename = [&](const WriteTarget& target) {
    const CollectionPointer source = target.catalog.get_stored(target.transaction, from);
    if (from == to || to.collection().contains('$')) {
      fail(Code::kIllegalOperation, "{} cannot be renamed to {}", from.full(), to.full());
    }
    const CollectionPointer existing = target.catalog.find(target.transaction, to);
    if (existing && (existing->is_view() || !options.flag("dropTarget"))) {
      fail(Code::kNamespaceExists, "target namespace exists: {}", to.full());
    }
    catalog::check_new_name(target.transaction, to);
    target.catalog.rename(target.transaction, *source, to);
  };
  operation.write(rename, WriteSize::kLarge);
}

void run_modify_collection(Operation& operation) {
  const bson::Options options =
      operation.allow({"index", "validator", "validationLevel", "validationAction", "viewOn",
                       "pipeline", "cappedSize", "cappedMax"});
  const Name name = operation.name();
  const std::optional<bson::View> index_change = options.document("index");
  if (index_change) {
    ttl::sweep(operation.engine.catalog, name, operation.interrupt);
  }
  operation.write([&](const WriteTarget& target) {
    if (index_change) {
      ttl::remove_expired(target, name, operation.interrupt);
    }
    const CollectionPointer collection = target.catalog.get(target.transaction, name);
    catalog::Definition definition = collection->definition();
    definition.options = merged_options(*collection, options);
    if (index_change) {
      modify_index(target, *collection, *index_change, definition, operation.reply);
    }
    check_view(operation, target, *target.catalog.save(target.transaction, name, definition));
  });
}

void run_list_collections(Operation& operation) {
  const bson::Options options =
      operation.allow({"filter", "nameOnly", "authorizedCollections", "cursor"});
  const bson::View filter = options.document("filter").value_or(bson::View());
  Arena arena;
  expr::Context context{.arena = &arena};
  const expr::FilterPointer wanted = expr::parse_filter(filter, {&arena});
  std::vector<bson::Document> entries;
  EngineState& engine = operation.engine;
  for (const CollectionPointer& collection :
       engine.catalog.list(engine.store.read(), operation.request.database)) {
    if (wanted->matches(describe(*collection, false), context)) {
      entries.push_back(describe(*collection, options.flag("nameOnly")));
    }
  }
  reply_with_list(operation, {operation.request.database, "$cmd.listCollections"},
                  std::move(entries));
}

void run_list_databases(Operation& operation) {
  const bson::Options options = operation.allow({"filter", "nameOnly", "authorizedDatabases"});
  EngineState& engine = operation.engine;
  std::map<std::string, uint64_t> sizes;
  operation.read([&](const storage::Transaction& transaction) {
    for (const CollectionPointer& collection : engine.catalog.list(transaction)) {
      sizes[std::string(collection->name().database())] += bytes_on_disk(transaction, *collection);
    }
  });
  Arena arena;
  expr::Context context{.arena = &arena};
  const expr::FilterPointer wanted =
      expr::parse_filter(options.document("filter").value_or(bson::View()), {&arena});
  const bool name_only = options.flag("nameOnly");
  int64_t total = 0;
  operation.reply.open_array("databases");
  for (const auto& [name, bytes] : sizes) {
    const auto size = static_cast<int64_t>(bytes);
    const bson::Document entry =
        bson::document({{"name", name}, {"sizeOnDisk", size}, {"empty", false}});
    if (is_authorized(operation.caller, Permission::kInspect, name) &&
        wanted->matches(entry, context)) {
      operation.reply.push(name_only ? bson::document({{"name", name}}) : entry);
      total += size;
    }
  }
  operation.reply.close();
  if (!name_only) {
    operation.reply.append("totalSize", total).append("totalSizeMb", total >> 20);
  }
}

}  // namespace sheaf::commands
