#include "commands/change.h"

#include <algorithm>

#include "commands/statement.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"

namespace sheaf::commands {
namespace {

/// Looks at the text, as parsing drops the clauses that cannot change an outcome.
bool has_expression(bson::View filter) {
  return std::ranges::any_of(filter, [](bson::Field clause) {
    const auto holds_one = [](bson::Field item) { return has_expression(item.value.as_view()); };
    const bool joins = clause.name == "$and" || clause.name == "$or" || clause.name == "$nor";
    return clause.name == "$expr" ||
           (joins && std::ranges::any_of(clause.value.as_view(), holds_one));
  });
}

using bson::Value;

/// Its streams write to it, so only one may be open at a time.
class RehearsalStage : public query::Stage {
 public:
  RehearsalStage(std::shared_ptr<const expr::Update> update, bool upsert)
      : Stage(update ? "UPDATE" : "DELETE"), update_(std::move(update)), upsert_(upsert) {}

  query::StreamPointer open(query::StreamPointer input,
                            query::Execution& execution) const override {
    return std::make_unique<Rehearsal>(*this, execution, std::move(input));
  }
  double estimate_rows(double /*input_rows*/) const override { return 0; }

  void describe(bson::Builder& output) const override {
    if (counts_ && update_) {
      output.append("nMatched", Value::integer(counts_->matched))
          .append("nWouldModify", Value::integer(counts_->modified))
          .append("nWouldUpsert", upsert_ && counts_->matched == 0 ? 1 : 0);
    } else if (counts_) {
      output.append("nWouldDelete", Value::integer(counts_->matched));
    }
  }

 private:
  struct Counts {
    int64_t matched;
    int64_t modified;
  };

  class Rehearsal : public query::Stream {
   public:
    using Stream::Stream;

   private:
    bool produce(query::Batch& /*batch*/, size_t /*wanted*/) override {
      const auto& stage = static_cast<const RehearsalStage&>(stage_);
      Counts& counts = stage.counts_.emplace();
      query::Evaluator evaluator(execution_);
      bson::Builder updated;
      input_->for_each_row([&](const query::Row& row) {
        updated.clear();
        ++counts.matched;
        counts.modified +=
            stage.update_ && stage.update_->apply(row.document, evaluator.begin(), updated) ? 1 : 0;
      });
      return false;
    }
  };

  std::shared_ptr<const expr::Update> update_;
  bool upsert_;
  mutable std::optional<Counts> counts_;
};

bool is_empty_timestamp(bson::Field field) {
  return field.value.is_identical_to(Value::timestamp(0)) && field.name != "_id";
}

Value next_timestamp() {
  static std::atomic<uint32_t> increment = 0;
  return Value::timestamp(static_cast<uint64_t>(now_milliseconds() / 1000) << 32 | ++increment);
}

}  // namespace

void Change::read_common(const bson::Options& options) {
  collation = options.document("collation");
  hint = hint_of(options.view());
  sort = options.document("sort").value_or(bson::View());
  array_filters = options.array("arrayFilters").value_or(bson::View());
}

PreparedChange::PreparedChange(const Change& change, query::Execution& execution, Arena& arena)
    : change_(change), query_(execution, change.name, arena, change.collation, change.variables) {
  execution.authorize(change.name, query::Host::Use::kWrite);
  if (query_.source_name) {
    catalog::refuse_view(*execution.catalog().get(execution.transaction(), change.name));
  }
  expr::Scope& scope = query_.parsing.scope;
  for (const auto& [name, value] : change.constants) {
    scope.constants.push_back({name, value});
  }
  query_.hints.index = change.hint;
  filter_ = expr::parse_filter(change.filter, scope);
  if (change.upsert && has_expression(change.filter)) {
    fail(Code::kQueryFeatureNotAllowed, "$expr is not allowed in the filter of an upsert");
  }
  query_.add_filter(filter_);
  if (change.update.is_present()) {
    update_ = expr::parse_update(change.update, filter_, change.array_filters, scope);
  }
  if (change.multi && (!change.sort.empty() || (update_ && update_->is_replacement()))) {
    fail(Code::kFailedToParse, "a multi update takes neither a sort nor a replacement document");
  }
  if (change.sort.contains("$natural")) {
    query_.hints.index = change.sort;
  } else if (!change.sort.empty()) {
    query_.stages.push_back(
        std::make_shared<query::SortStage>(expr::SortOrder(change.sort, scope)));
  }
  if (!change.multi) {
    query_.stages.push_back(std::make_shared<query::LimitStage>(1));
  }
}

ChangeResult PreparedChange::apply(const catalog::WriteTarget& target,
                                   FunctionRef<void(const query::Plan&)> planned) const {
  // All are found before any is changed, so that no document is met again further on.
  std::vector<storage::RecordId> ids;
  const query::Choice choice = query::choose_plan(query_);
  query::open_plan(choice.plan, *query_.parsing.execution)
      ->for_each_row([&](const query::Row& row) { ids.push_back(row.id); });
  ChangeResult result{.matched = ids.size()};
  if (!ids.empty()) {
    catalog::Writer writer(target, query_.collection, {.validate = change_.validates});
    modify(writer, ids, result);
    writer.finish();
  } else if (change_.upsert) {
    upsert(target, result);
  }
  planned(choice.plan);
  return result;
}

void PreparedChange::modify(catalog::Writer& writer, std::span<const storage::RecordId> ids,
                            ChangeResult& result) const {
  const query::Execution& execution = *query_.parsing.execution;
  query::Evaluator evaluator(execution);
  bson::Builder builder;
  for (const storage::RecordId id : ids) {
    execution.interrupt().check();
    if (change_.keeps_images) {
      result.before.emplace(*writer.read(id));
    }
    if (!update_) {
      writer.remove(id);
      continue;
    }
    const bson::View before = *writer.read(id);
    builder.clear();
    expr::Context& context = evaluator.begin();
    const bool counts = update_->apply(before, context, builder);
    const bson::View after = change_.stamps && update_->is_replacement()
                                 ? stamp(builder.view(), *context.arena)
                                 : builder.view();
    const bool differs = after.bytes() != before.bytes();
    if (differs) {
      writer.replace(id, after);
    }
    result.modified += counts || differs ? 1 : 0;
    if (change_.keeps_images) {
      result.after.emplace(after);
    }
  }
}

void PreparedChange::upsert(const catalog::WriteTarget& target, ChangeResult& result) const {
  query::Evaluator evaluator(*query_.parsing.execution);
  bson::Builder made;
  bson::Builder scratch;
  update_->apply_to_new(evaluator.begin(), made);
  bson::View document = catalog::prepare_for_insert(made.view(), scratch);
  if (change_.stamps && update_->is_replacement()) {
    document = stamp(document, *evaluator.context().arena);
  }
  catalog::Writer writer(target, target.open_or_create(change_.name),
                         {.validate = change_.validates});
  writer.insert(document);
  writer.finish();
  result.upserted_id.assign(document.front().value);
  if (change_.keeps_images) {
    result.after.emplace(document);
  }
}

query::Query PreparedChange::rehearsal() const {
  query::Query rehearsed = query_;
  rehearsed.stages.push_back(std::make_shared<RehearsalStage>(update_, change_.upsert));
  return rehearsed;
}

bson::View stamp(bson::View document, Arena& arena) {
  if (std::ranges::none_of(document, is_empty_timestamp)) {
    return document;
  }
  bson::Builder stamped;
  for (const bson::Field field : document) {
    stamped.append(field.name, is_empty_timestamp(field) ? next_timestamp() : field.value);
  }
  return stamped.finish(arena);
}

bool is_statement_error(const Error& error) {
  static constexpr Code kFatal[] = {
      Code::kInternalError,    Code::kDataCorruptionDetected,
      Code::kOutOfDiskSpace,   Code::kFileStreamFailed,
      Code::kInterrupted,      Code::kMaxTimeMSExpired,
      Code::kUnauthorized,     Code::kTransactionTooLarge,
      Code::kIllegalOperation,
  };
  return !std::ranges::contains(kFatal, error.code());
}

}  // namespace sheaf::commands
