#include "commands/handlers/indexes.h"

#include <algorithm>

#include "bson/json.h"
#include "catalog/index_list.h"
#include "index/kinds.h"
#include "ttl/sweeper.h"

namespace sheaf::commands {
namespace {

using bson::Value;
using catalog::Collection;
using catalog::CollectionIndex;

catalog::BuildResources resources_of(Operation& operation) {
  const query::Tuning& tuning = operation.engine.tuning;
  return {tuning.threads, tuning.memory_budget, operation.interrupt, operation.progress};
}

/// Leaves out the options that other versions of MongoDB have written into dumps.
bson::Document without_unknown_options(bson::View specification) {
  static constexpr std::string_view kCommon[] = {"key",
                                                 "name",
                                                 "v",
                                                 "unique",
                                                 "sparse",
                                                 "hidden",
                                                 "expireAfterSeconds",
                                                 "collation",
                                                 "partialFilterExpression"};
  const index::IndexKind& kind =
      index::kind_of(bson::Options(specification, "index").required_document("key"));
  bson::Builder known;
  for (const bson::Field field : specification) {
    if (std::ranges::count(kCommon, field.name) + std::ranges::count(kind.options, field.name) >
        0) {
      known.append(field);
    }
  }
  return known.finish();
}

const CollectionIndex& one_index(const Collection& collection, Value name_or_key) {
  const std::vector<const CollectionIndex*> found =
      catalog::select_indexes(collection, name_or_key);
  if (found.empty()) {
    fail(Code::kIndexNotFound, "{} has no index with the {} {}", collection.name().full(),
         name_or_key.is_string() ? "name" : "key", bson::to_display(name_or_key));
  }
  if (found.size() > 1) {
    fail(Code{181}, "several indexes have the key {}; give a name", bson::to_display(name_or_key));
  }
  return *found.front();
}

std::vector<int64_t> indexes_to_drop(const Collection& collection, Value selection) {
  std::vector<int64_t> ids;
  const auto add = [&](const CollectionIndex& index) {
    if (index.is_on_id()) {
      fail(Code::kInvalidOptions, "cannot drop _id index");
    }
    ids.push_back(index.definition->id);
  };
  // By name, one that is being built can be dropped too, which aborts the build.
  const auto add_selected = [&](Value name_or_key) {
    const CollectionIndex* named =
        name_or_key.is_string() ? collection.index_named(name_or_key.as_string()) : nullptr;
    add(named != nullptr ? *named : one_index(collection, name_or_key));
  };
  if (selection.is_identical_to("*")) {
    std::ranges::for_each(collection.indexes().subspan(1), add);
  } else if (selection.is_array()) {
    std::ranges::for_each(selection.as_view(), add_selected, &bson::Field::value);
  } else if (selection.is_string() || selection.is_document()) {
    add_selected(selection);
  } else {
    fail(Code::kTypeMismatch,
         "dropIndexes takes a name, a key pattern, an array of names or \"*\"");
  }
  return ids;
}

void check_no_repeats(const catalog::WriteTarget& target, const CollectionIndex& index) {
  storage::EntryCursor entries(target.transaction, index.state().entries);
  for (bool more = entries.seek(std::string_view("\0", 1)); more; more = entries.next_key()) {
    if (entries.count() > 1) {
      fail(Code::kCannotConvertIndexToUnique,
           "the index {} has a key twice, so it cannot become unique", index.spec().name);
    }
  }
}

}  // namespace

void run_create_indexes(Operation& operation) {
  const bson::Options options =
      operation.allow({"indexes", "ignoreUnknownIndexOptions", "commitQuorum", "v"});
  if (options.required_array("indexes").empty()) {
    fail(Code::kBadValue, "createIndexes needs at least one index");
  }
  std::vector<bson::View> specifications = operation.documents("indexes");
  std::vector<bson::Document> cleaned;
  if (options.flag("ignoreUnknownIndexOptions")) {
    for (bson::View& specification : specifications) {
      specification = cleaned.emplace_back(without_unknown_options(specification));
    }
  }
  const catalog::Name name = operation.name();
  refuse_reserved(name);
  // An expired document must not make a unique index fail.
  ttl::sweep(operation.engine.catalog, name, operation.interrupt);
  const catalog::BuildOutcome outcome = catalog::create_indexes(
      operation.engine.catalog, name, specifications, resources_of(operation));
  const bool changed = outcome.indexes_after > outcome.indexes_before || outcome.created_collection;
  operation.reply.append("numIndexesBefore", count_value(outcome.indexes_before))
      .append("numIndexesAfter", count_value(outcome.indexes_after))
      .append("createdCollectionAutomatically",
              changed ? Value(outcome.created_collection) : Value())
      .append("note", changed ? Value() : Value("all indexes already exist"));
}

void run_drop_indexes(Operation& operation) {
  const Value selection = operation.allow({"index"}).required("index");
  const catalog::Name name = operation.name();
  operation.engine.catalog.get_stored(operation.engine.store.read(), name);
  ttl::sweep(operation.engine.catalog, name, operation.interrupt);
  const auto drop = [&](const catalog::WriteTarget& target) {
    ttl::remove_expired(target, name, operation.interrupt);
    const catalog::CollectionPointer collection =
        target.catalog.get_stored(target.transaction, name);
    const std::vector<int64_t> ids = indexes_to_drop(*collection, selection);
    catalog::Definition definition = collection->definition();
    std::erase_if(definition.indexes, [&](const catalog::IndexDefinition& index) {
      const bool dropped = std::ranges::contains(ids, index.id);
      if (dropped) {
        index.drop_tables(target.transaction);
      }
      return dropped;
    });
    target.catalog.save(target.transaction, name, definition);
    operation.reply.append("nIndexesWas", count_value(collection->indexes().size()))
        .append("msg", selection.is_identical_to("*")
                           ? Value("non-_id indexes dropped for collection")
                           : Value());
  };
  operation.write(drop, storage::WriteSize::kLarge);
}

void run_list_indexes(Operation& operation) {
  operation.allow({"cursor"});
  const catalog::CollectionPointer collection =
      operation.engine.catalog.get_stored(operation.engine.store.read(), operation.name());
  std::vector<bson::Document> specifications;
  for (const CollectionIndex& index : collection->indexes()) {
    if (index.is_ready()) {
      specifications.push_back(index.definition->specification);
    }
  }
  reply_with_list(operation, collection->name(), std::move(specifications));
}

void run_rebuild_indexes(Operation& operation) {
  operation.allow({});
  const catalog::CollectionPointer collection =
      operation.engine.catalog.get_stored(operation.engine.store.read(), operation.name());
  const Value count = count_value(collection->indexes().size());
  operation.reply.append("nIndexesWas", count).append("nIndexes", count).open_array("indexes");
  for (const CollectionIndex& index : collection->indexes()) {
    catalog::rebuild_index(operation.engine.catalog, collection->name(), index.spec().name,
                           resources_of(operation));
    operation.reply.push(index.spec().document);
  }
  operation.reply.close();
}

void modify_index(const catalog::WriteTarget& target, const Collection& collection,
                  bson::View change, catalog::Definition& definition, bson::Builder& reply) {
  const bson::Options options(change, "collMod.index");
  options.allow({"name", "keyPattern", "expireAfterSeconds", "hidden", "unique"});
  if (options.has("name") == options.has("keyPattern") || change.count() < 2) {
    fail(Code::kInvalidOptions, "collMod's index takes a name or a keyPattern, and what to change");
  }
  const CollectionIndex& index =
      one_index(collection, options[options.has("name") ? "name" : "keyPattern"]);
  const index::IndexSpec& old = index.spec();
  if (index.is_on_id()) {
    fail(options.has("hidden") ? Code::kBadValue : Code::kInvalidOptions,
         "the _id index cannot be changed");
  }
  if (options.has("expireAfterSeconds")) {
    index::check_expiry(options["expireAfterSeconds"], Code::kInvalidOptions);
    if (old.key.count() != 1 || !index::kind_of(old.key).supports_expiry) {
      fail(Code::kInvalidOptions, "only an ordinary index on one field can expire documents");
    }
    reply
        .append("expireAfterSeconds_old",
                old.expire_after_seconds ? Value(*old.expire_after_seconds) : Value())
        .append("expireAfterSeconds_new", *options.integer("expireAfterSeconds"));
  }
  const bool hidden = options.flag("hidden", old.hidden);
  if (hidden != old.hidden) {
    reply.append("hidden_old", old.hidden).append("hidden_new", hidden);
  }
  const bool unique = options.flag("unique", old.unique);
  if (unique && !old.unique) {
    check_no_repeats(target, index);
    reply.append("unique_new", true);
  }
  const bson::Document changed = bson::document({
      {"unique", unique ? Value(true) : Value()},
      {"hidden", hidden ? Value(true) : Value()},
      {"expireAfterSeconds", options.has("expireAfterSeconds")
                                 ? Value::integer(*options.integer("expireAfterSeconds"))
                                 : old.document["expireAfterSeconds"]},
  });
  bson::Builder specification;
  for (const auto& [name, value] : old.document) {
    const bool is_changeable = name == "unique" || name == "hidden" || name == "expireAfterSeconds";
    specification.append(name, is_changeable ? Value() : value);
  }
  definition.index_with_id(index.definition->id)->specification =
      index::normalize_specification(specification.append_all(changed).view(), nullptr);
}

}  // namespace sheaf::commands
