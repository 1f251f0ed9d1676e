#include "commands/statement.h"

#include "commands/operation.h"
#include "commands/reports.h"

namespace sheaf::commands {

Statement::Statement(Operation& operation, const storage::Transaction& transaction)
    : execution(operation.engine.catalog, transaction, operation.interrupt),
      engine_(operation.engine),
      caller_(operation.caller) {
  execution.host = this;
  execution.tuning = engine_.tuning;
  execution.refuses_table_scans = engine_.no_table_scan.load(std::memory_order_relaxed);
  if (operation.transaction != nullptr) {
    execution.expiry_time = operation.transaction->started;
  }
}

void Statement::account_to(Operation& operation) {
  const uint64_t keys = execution.totals[query::Counter::kKeys];
  const uint64_t documents = execution.totals[query::Counter::kDocuments];
  operation.work.keys += keys - std::exchange(keys_accounted_, keys);
  operation.work.documents += documents - std::exchange(documents_accounted_, documents);
  operation.work.spilled |= execution.totals[query::Counter::kSpilledBytes] > 0;
}

void Statement::authorize(const catalog::Name& name, Use use) const {
  static constexpr Permission kPermissions[] = {Permission::kInspect, Permission::kRead,
                                                Permission::kWrite};
  commands::authorize(caller_, kPermissions[static_cast<size_t>(use)], name.database(),
                      name.collection());
  if (use == Use::kWrite) {
    refuse_reserved(name);
  }
}

std::vector<bson::Document> Statement::report(bson::Field stage, const catalog::Name& name,
                                              const storage::Transaction& transaction) const {
  return make_report({engine_, caller_, transaction, name}, stage);
}

std::optional<std::vector<bson::Document>> Statement::transient_collection(
    const catalog::Name& name) const {
  if (name.collection() != Profiler::kCollection) {
    return std::nullopt;
  }
  return engine_.profiler.entries(name.database());
}

bson::Value hint_of(bson::View options) {
  const bson::Value hint = options["hint"];
  if (hint.is_missing() || (hint.is_document() && hint.as_view().empty())) {
    return {};
  }
  if (!hint.is_string() && !hint.is_document()) {
    fail(Code::kFailedToParse, "a hint is the name of an index or its key pattern");
  }
  return hint;
}

}  // namespace sheaf::commands
