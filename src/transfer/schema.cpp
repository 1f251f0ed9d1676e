#include "transfer/schema.h"

#include <algorithm>
#include <array>

#include "bson/builder.h"
#include "bson/json.h"
#include "bson/options.h"
#include "catalog/index_list.h"
#include "transfer/cursor.h"

namespace sheaf::transfer {
namespace {

using bson::Value;

constexpr std::array<std::string_view, 2> kServerDatabases{"config", "local"};
/// What a server says of an index that is no part of its definition.
constexpr std::array<std::string_view, 3> kIndexRemarks{"ns", "v", "background"};

/// How mongod stores a collection or an index, which changes no answer.
constexpr std::array<std::string_view, 5> kStorageOptions{"storageEngine", "indexOptionDefaults",
                                                          "clusteredIndex",
                                                          "changeStreamPreAndPostImages", "flags"};

std::vector<bson::Document> results_of(client::Client& client, const std::string& database,
                                       bson::Document command) {
  std::vector<bson::Document> results;
  Cursor cursor(client, database, std::move(command));
  for (Batch batch; cursor.read(batch);) {
    for (const bson::View document : batch.documents) {
      results.emplace_back(document);
    }
  }
  return results;
}

std::vector<Schema> list_collections(client::Client& client, const std::string& database,
                                     bson::View filter) {
  std::vector<Schema> schemas;
  for (const bson::Document& row :
       results_of(client, database, bson::document({{"listCollections", 1}, {"filter", filter}}))) {
    const bson::Options listed(row, "listCollections");
    schemas.push_back({database, std::string(listed.required_string("name")),
                       bson::Document(listed.document("options").value_or(bson::View()))});
  }
  return schemas;
}

std::vector<std::string> list_databases(client::Client& client) {
  const bson::View reply = client::check_reply(
      client.run("admin", bson::document({{"listDatabases", 1}, {"nameOnly", true}})));
  std::vector<std::string> names;
  for (const bson::Field item : bson::Options(reply, "listDatabases").required_array("databases")) {
    names.emplace_back(bson::Options::of(item.value, "a database").required_string("name"));
  }
  return names;
}

void run_allowing(client::Client& client, std::string_view database, bson::View command,
                  Code allowed) {
  const bson::View reply = client.run(database, command);
  if (reply["code"].to_exact_integer() != static_cast<int>(allowed)) {
    client::check_reply(reply);
  }
}

bool is_servers_own(std::string_view database, const Selection& selection) {
  return std::ranges::contains(kServerDatabases, database) && database != selection.database;
}

/// Returns why the indexes were refused, if they were.
std::optional<std::string> try_indexes(client::Client& client, const Schema& schema,
                                       std::span<const bson::View> indexes) {
  bson::Builder command;
  command.append("createIndexes", schema.name).open_array("indexes");
  for (const bson::View index : indexes) {
    command.push_document();
    const bson::Document stated = catalog::with_stated_collation(index);
    for (const bson::Field field : stated.view()) {
      if (!std::ranges::contains(kIndexRemarks, field.name)) {
        command.append(field);
      }
    }
    command.close();
  }
  const bson::View reply = client.run(schema.database, command.close().view());
  try {
    client::check_reply(reply);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string Schema::describe(uint64_t documents) const {
  return is_view()
             ? fmt::format("{} (a view)", full_name())
             : fmt::format("{} ({} document{})", full_name(), documents, documents == 1 ? "" : "s");
}

std::string Schema::to_metadata() const {
  bson::Builder metadata;
  metadata.append("options", options.view().empty() ? Value() : options).open_array("indexes");
  for (const bson::Document& index : indexes) {
    metadata.push(index);
  }
  metadata.close().append("collectionName", name).append("type", is_view() ? "view" : "collection");
  return bson::to_json(metadata.view(), bson::JsonStyle::kCanonical);
}

void Schema::read_metadata(std::string_view json) {
  const bson::Document document = bson::from_json(json);
  const bson::Options metadata(document, "the metadata");
  name = std::string(metadata.string("collectionName").value_or(name));
  options = bson::Document(metadata.document("options").value_or(bson::View()));
  for (const bson::Field index : metadata.array("indexes").value_or(bson::View())) {
    indexes.emplace_back(bson::Options::of(index.value, "an index").view());
  }
}

Schema fitted_to(client::Client& target, Schema schema, Console& console) {
  if (!target.run("admin", bson::document({{"buildInfo", 1}})).contains("sheaf")) {
    return schema;
  }
  const auto strip = [&](bson::Document& options) {
    bson::Builder kept;
    for (const bson::Field option : options.view()) {
      if (!std::ranges::contains(kStorageOptions, option.name)) {
        kept.append(option);
      } else {
        console.warn(fmt::format("left out the option {} of {}: Sheaf has no use for it",
                                 option.name, schema.full_name()));
      }
    }
    options = kept.finish();
  };
  strip(schema.options);
  std::ranges::for_each(schema.indexes, strip);
  return schema;
}

bool can_move(const Schema& schema, const Selection& selection, Console& console) {
  if (schema.options.view().contains("timeseries")) {
    console.omit(fmt::format(
        "left out {}: Sheaf has no time series; move its documents with export and import",
        schema.full_name()));
    return false;
  }
  if (schema.name == "system.users" || schema.name == "system.roles" ||
      schema.name == "system.js") {
    console.warn(fmt::format("left out {}: users, roles and stored functions stay where they are",
                             schema.full_name()));
  }
  if (schema.name.starts_with("system.")) {
    return false;
  }
  if (is_servers_own(schema.database, selection)) {
    console.omit(fmt::format(
        "left out {}: MongoDB keeps its own state in that database; -d {} moves it anyway",
        schema.full_name(), schema.database));
    return false;
  }
  return true;
}

std::vector<Schema> list_schemas(client::Client& client, const Selection& selection,
                                 Console& console) {
  std::vector<Schema> schemas;
  for (const std::string& database :
       selection.database.empty() ? list_databases(client) : std::vector{selection.database}) {
    if (client.engine() == nullptr && is_servers_own(database, selection)) {
      continue;
    }
    for (Schema& schema : list_collections(client, database, {})) {
      if (selection.has(database, schema.name) && can_move(schema, selection, console)) {
        if (!schema.is_view()) {
          schema.indexes =
              results_of(client, database, bson::document({{"listIndexes", schema.name}}));
        }
        schemas.push_back(std::move(schema));
      }
    }
  }
  if (schemas.empty() && !selection.database.empty()) {
    fail(Code::kNamespaceNotFound, "there is no collection to take in {}{}{}", selection.database,
         selection.collection.empty() ? "" : " called ", selection.collection);
  }
  std::ranges::sort(schemas, {}, &Schema::full_name);
  return schemas;
}

std::optional<Schema> find_schema(client::Client& client, const std::string& database,
                                  std::string_view name) {
  std::vector<Schema> found = list_collections(client, database, bson::document({{"name", name}}));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

void create_collection(client::Client& client, const Schema& schema) {
  bson::Builder command;
  command.append("create", schema.name).append_all(schema.options);
  run_allowing(client, schema.database, command.view(), Code::kNamespaceExists);
}

void drop_collection(client::Client& client, std::string_view database, std::string_view name) {
  run_allowing(client, database, bson::document({{"drop", name}}), Code::kNamespaceNotFound);
}

void create_indexes(client::Client& client, const Schema& schema, Console& console) {
  std::vector<bson::View> wanted(schema.indexes.begin(), schema.indexes.end());
  std::erase_if(wanted, [](bson::View index) { return index["name"].is_identical_to("_id_"); });
  // One command reads the collection once; only a refusal is worth finding out one by one.
  if (wanted.empty() || !try_indexes(client, schema, wanted)) {
    return;
  }
  for (const bson::View index : wanted) {
    if (const std::optional<std::string> refusal = try_indexes(client, schema, {&index, 1})) {
      console.omit(fmt::format("{} lacks the index {}: {}", schema.full_name(),
                               bson::to_json(index["name"]), *refusal));
    }
  }
}

}  // namespace sheaf::transfer
