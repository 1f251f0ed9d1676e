#include "transfer/rebuild.h"

#include "bson/builder.h"

namespace sheaf::transfer {

Rebuild::Rebuild(client::Client& client, const Schema& schema, const RebuildOptions& options)
    : client_(client),
      schema_(schema),
      options_(options),
      existing_(find_schema(client, schema.database, schema.name)) {
  const bool starts_afresh = options.drop || !existing_;
  const bool has_options = !schema.options.view().empty();
  DestinationOptions destination{
      .load = {.database = schema.database,
               .collection = schema.name,
               .drop = options.drop,
               .stop_on_error = options.stop_on_error,
               .bypass_validation = starts_afresh ? schema.options.view().contains("validator")
                                                  : options.bypass_validation},
      .write_concern = options.write_concern,
  };
  if (starts_afresh && client.engine() != nullptr && !schema.is_view()) {
    destination.load.creation_options = schema_.options;
  } else if (starts_afresh && (has_options || !options.shard_key.view().empty() ||
                               (existing_ && existing_->is_view()))) {
    destination.prepare = [this] { create(); };
    creates_after_drop_ = existing_.has_value();
  }
  destination_ = open_destination(client, std::move(destination));
}

/// Tries the options under another name, so that a refusal does not come after the drop.
void Rebuild::check_options() const {
  const Schema trial{schema_.database, "tmp." + bson::ObjectId::generate().to_hex(),
                     schema_.options};
  create_collection(client_, trial);
  drop_collection(client_, trial.database, trial.name);
}

void Rebuild::create() const {
  create_collection(client_, schema_);
  if (options_.shard_key.view().empty() || schema_.is_view()) {
    return;
  }
  const bool has_collation = schema_.options.view().contains("collation");
  const bson::Document simple = bson::document({{"locale", "simple"}});
  client::check_reply(client_.run("admin", bson::document({{"enableSharding", schema_.database}})));
  client::check_reply(client_.run(
      "admin", bson::document({{"shardCollection", schema_.full_name()},
                               {"key", options_.shard_key},
                               {"collation", has_collation ? simple : bson::Value()}})));
}

uint64_t Rebuild::commit(Console& console) {
  if (creates_after_drop_) {
    check_options();
  }
  if (existing_ && !options_.drop && (schema_.is_view() || existing_->is_view())) {
    if (schema_.options.view().bytes() != existing_->options.view().bytes()) {
      fail(Code::kNamespaceExists, "something else has that name; --drop replaces it");
    }
    return 0;
  }
  const commands::LoadResult result = destination_->commit();
  if (result.applied == 0 && !schema_.is_view()) {
    create_collection(client_, schema_);
  }
  for (const auto& [ordinal, reason] : result.rejections) {
    console.omit(
        fmt::format("rejected document {} of {}: {}", ordinal + 1, schema_.full_name(), reason));
  }
  if (result.rejected > result.rejections.size()) {
    console.omit(fmt::format("{} more were rejected and are not listed",
                             result.rejected - result.rejections.size()));
  }
  return result.applied;
}

}  // namespace sheaf::transfer
