#include "query/join/foreign_side.h"

#include "expr/equality.h"

namespace sheaf::query {

using bson::Value;

bool ForeignSide::is_indexed() const {
  if (path_.size() == 0) {
    return false;
  }
  Arena arena;
  const Choice choice = choose_plan(query_for_rare_value(arena));
  return choice.index != nullptr && choice.index != choose_plan(query_).index;
}

storage::TableSize ForeignSide::size() const {
  const storage::Transaction& transaction = query_.parsing.execution->transaction();
  return query_.collection ? transaction.size_of(query_.collection->documents())
                           : storage::TableSize();
}

double ForeignSide::table_bytes() const {
  constexpr double kEntryBytes = 90;
  constexpr double kFieldBytes = 24;
  const auto rows = static_cast<double>(size().entries);
  const auto whole = static_cast<double>(size().bytes);
  const double kept =
      fields_ ? rows * kFieldBytes * static_cast<double>(fields_->names().size()) : whole;
  return rows * kEntryBytes + std::min(kept, whole);
}

Query ForeignSide::query_for(std::span<const Value> values, Arena& arena) const {
  Query query = query_;
  query.parsing.scope.arena = &arena;
  if (path_.size() > 0) {
    query.add_filter(expr::equal_to_any(path_, values, query.parsing.scope));
  }
  return query;
}

Query ForeignSide::query_for_rare_value(Arena& arena) const {
  static const bson::ObjectId rare_id;
  static const Value rare(rare_id);
  return query_for({&rare, 1}, arena);
}

std::optional<JoinTable> ForeignSide::load(std::span<const Value> values, size_t budget) const {
  Arena arena;
  // An index gives documents by key, so matches go back into the order that a scan would give.
  return load(query_for(values, arena), query_.collection && !query_.source_name, budget);
}

std::optional<JoinTable> ForeignSide::load(const Query& query, bool orders_by_id,
                                           size_t budget) const {
  JoinTable table(orders_by_id);
  const bool fits = scan(query, [&](const Row& row, std::span<const std::string> keys) {
    table.add(row.document, row.id);
    for (const std::string& key : keys) {
      table.add_key(key);
    }
    return table.memory() <= budget;
  });
  if (!fits) {
    return std::nullopt;
  }
  table.finish();
  return table;
}

void ForeignSide::scan(FunctionRef<void(const Row&, std::span<const std::string>)> visit) const {
  scan(query_, [&](const Row& row, std::span<const std::string> keys) {
    visit(row, keys);
    return true;
  });
}

bool ForeignSide::scan(Query query, Visitor visit) const {
  Execution& execution = *query.parsing.execution;
  Arena arena;
  query.parsing.scope.arena = &arena;
  const Choice choice = choose_plan(query);
  const StreamPointer rows = open_plan(choice.plan, execution);
  JoinKeys keys(collator());
  const auto add_key = [&](Value value) {
    if (value.is_present() || !ignores_missing_) {
      keys.add(value);
    }
  };
  const expr::ComparedValues compared(path_, add_key);
  bson::Builder kept;
  for (Batch batch; rows->next(batch, execution.tuning.batch_rows);) {
    for (const Row& row : batch.rows) {
      keys.clear();
      path_.size() == 0 ? keys.add({}) : compared.visit(row.document);
      if (!visit({fields_ ? fields_->keep(row.document, kept) : row.document, row.id},
                 keys.keys())) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace sheaf::query
