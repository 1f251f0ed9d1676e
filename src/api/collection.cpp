#include <algorithm>

#include "api/session_state.h"
#include "bson/json.h"

namespace sheaf {
namespace {

using bson::Builder;

void write_find(Builder& command, std::string_view name, const Document& filter,
                const Document& options) {
  command.append("find", name).append("filter", view_of(filter)).append_all(view_of(options));
}

int64_t count_in(bson::View reply, std::string_view name) {
  return reply[name].to_exact_integer().value_or(0);
}

/// What MongoDB's drivers call an index: `year_1_title_-1`.
std::string usual_index_name(bson::View key) {
  std::string name;
  for (const auto [path, kind] : key) {
    name.append(fmt::format("{}{}_{}", name.empty() ? "" : "_", path,
                            kind.is_string()   ? std::string(kind.as_string())
                            : kind.is_number() ? fmt::format("{}", kind.to_double())
                                               : bson::to_json(kind)));
  }
  return name;
}

}  // namespace

Collection::Collection(std::shared_ptr<SessionState> session, std::string database,
                       std::string name)
    : session_(std::move(session)), database_(std::move(database)), name_(std::move(name)) {}

Document Collection::insert_one(const Document& document) const {
  const bson::ObjectId generated = bson::ObjectId::generate();
  const bson::Value given = view_of(document)["_id"];
  session_->run(database_, [&](Builder& command) {
    command.append("insert", name_).open_array("documents").push_document();
    command.append("_id", given.is_present() ? bson::Value() : generated)
        .append_all(view_of(document));
    command.close().close();
  });
  return {{"_id", published(given.is_present() ? given : generated)}};
}

void Collection::insert_many(std::span<const Document> documents) const {
  while (!documents.empty()) {
    const size_t count = std::min(documents.size(), limits::kWriteBatchSize);
    commands::DocumentSequence batch{"documents", std::vector<bson::View>(count)};
    std::ranges::transform(documents.first(count), batch.documents.begin(), view_of);
    session_->run(database_, [&](Builder& command) { command.append("insert", name_); },
                  {&batch, 1});
    documents = documents.subspan(count);
  }
}

Cursor Collection::find(const Document& filter, const Document& options) const {
  return {session_, published(session_->run(database_, [&](Builder& command) {
            write_find(command, name_, filter, options);
          }))};
}

std::optional<Document> Collection::find_one(const Document& filter,
                                             const Document& options) const {
  const bson::View reply = session_->run(database_, [&](Builder& command) {
    write_find(command, name_, filter, options);
    command.append("limit", 1).append("singleBatch", true);
  });
  const bson::Value found = reply["cursor"].as_view()["firstBatch"].as_view().front().value;
  return found.is_present() ? std::optional(ValueAccess::own(found.as_view())) : std::nullopt;
}

int64_t Collection::count(const Document& filter) const {
  // A transaction admits no `count` command.
  Cursor counted = aggregate({Document{{"$match", filter}}, Document{{"$count", "n"}}});
  return counted.begin() == Cursor::end() ? 0 : (*counted.begin())["n"].as_integer();
}

Cursor Collection::aggregate(const Array& pipeline, const Document& options) const {
  return {session_, published(session_->run(database_, [&](Builder& command) {
            command.append("aggregate", name_)
                .append("pipeline", internal(pipeline))
                .append_all(view_of(options));
            command.append("cursor", options["cursor"].exists() ? bson::Value() : bson::View());
          }))};
}

UpdateResult Collection::update(const Document& filter, Value update, const Document& options,
                                bool many) const {
  const bson::View reply = session_->run(database_, [&](Builder& command) {
    command.append("update", name_).open_array("updates").push_document();
    command.append("q", view_of(filter))
        .append("u", internal(update))
        .append("multi", many)
        .append_all(view_of(options));
    command.close().close();
  });
  const bool upserted = reply.contains("upserted");
  return {.matched = upserted ? 0 : count_in(reply, "n"),
          .modified = count_in(reply, "nModified"),
          .upserted = upserted};
}

UpdateResult Collection::update_one(const Document& filter, Value update,
                                    const Document& options) const {
  return this->update(filter, update, options, false);
}

UpdateResult Collection::update_many(const Document& filter, Value update,
                                     const Document& options) const {
  return this->update(filter, update, options, true);
}

int64_t Collection::remove(const Document& filter, int32_t limit) const {
  const bson::View reply = session_->run(database_, [&](Builder& command) {
    command.append("delete", name_).open_array("deletes").push_document();
    command.append("q", view_of(filter)).append("limit", limit).close().close();
  });
  return count_in(reply, "n");
}

int64_t Collection::delete_one(const Document& filter) const {
  return remove(filter, 1);
}

int64_t Collection::delete_many(const Document& filter) const {
  return remove(filter, 0);
}

std::string Collection::create_index(const Document& key, const Document& options) const {
  const bool is_named = options["name"].exists();
  std::string name =
      is_named ? std::string(options["name"].as_string()) : usual_index_name(view_of(key));
  session_->run(database_, [&](Builder& command) {
    command.append("createIndexes", name_).open_array("indexes").push_document();
    command.append("key", view_of(key))
        .append("name", is_named ? bson::Value() : name)
        .append_all(view_of(options));
    command.close().close();
  });
  return name;
}

void Collection::drop_index(std::string_view name) const {
  session_->run(database_, [&](Builder& command) {
    command.append("dropIndexes", name_).append("index", name);
  });
}

Cursor Collection::list_indexes() const {
  return {session_, published(session_->run(database_, [&](Builder& command) {
            command.append("listIndexes", name_);
          }))};
}

Document Collection::explain(const Document& filter, const Document& options) const {
  return ValueAccess::own(session_->run(database_, [&](Builder& command) {
    write_find(command.open_document("explain"), name_, filter, options);
    command.close().append("verbosity", "executionStats");
  }));
}

}  // namespace sheaf
