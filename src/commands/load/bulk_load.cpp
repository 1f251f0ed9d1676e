#include "commands/bulk_load.h"

#include <algorithm>

#include "commands/change.h"
#include "commands/load/strategy.h"
#include "commands/operation.h"

namespace sheaf::commands {

BulkLoad::BulkLoad(Engine& engine, LoadOptions options) {
  EngineState& state = engine.state();
  const catalog::Name name(options.database, options.collection);
  refuse_reserved(name);
  catalog::check_new_name(state.store.read(), name);
  bson::Options(options.creation_options, "create")
      .allow({"capped", "size", "max", "validator", "validationLevel", "validationAction",
              "collation"});
  options.creation_options = catalog::normalize_collection_options(options.creation_options);
  const catalog::CollectionPointer existing = state.catalog.find(state.store.read(), name);
  if (existing && !options.drop) {
    catalog::refuse_view(*existing);
  }
  // Only the ordinary write path keeps a cap and applies a validator.
  const bson::View rules = options.creation_options;
  const bool is_new = options.mode == LoadOptions::Mode::kInsert && (options.drop || !existing) &&
                      !rules.contains("capped") &&
                      (options.bypass_validation || !rules.contains("validator"));
  strategy_ = is_new ? Strategy::into_new_collection(state, std::move(options))
                     : Strategy::in_one_transaction(state, std::move(options));
}

BulkLoad::~BulkLoad() = default;

void BulkLoad::add(std::span<const bson::View> documents) {
  strategy_->add(documents);
}

LoadResult BulkLoad::commit() {
  return strategy_->commit();
}

void BulkLoad::Strategy::reject(uint64_t ordinal, const Error& error) {
  if (options_.stop_on_error || !is_statement_error(error)) {
    throw Error(error.code(), fmt::format("document {}: {}", ordinal + 1, error.what()),
                error.details());
  }
  ++result_.rejected;
  result_.rejections.push_back({ordinal, error.what()});
  if (result_.rejections.size() == 2 * LoadResult::kListedRejections) {
    result();
  }
}

LoadResult BulkLoad::Strategy::result() {
  std::ranges::sort(result_.rejections, {}, &LoadResult::Rejection::ordinal);
  result_.rejections.resize(std::min(result_.rejections.size(), LoadResult::kListedRejections));
  return result_;
}

}  // namespace sheaf::commands
