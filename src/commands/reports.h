#pragma once

#include <vector>

#include "catalog/name.h"
#include "commands/access.h"
#include "storage/transaction.h"

namespace sheaf::commands {

struct ReportSubject {
  EngineState& engine;
  const Caller& caller;
  const storage::Transaction& transaction;
  const catalog::Name& name;
};

/// The documents of `$collStats`, `$indexStats` or `$currentOp`.
std::vector<bson::Document> make_report(const ReportSubject& subject, bson::Field stage);

/// Whose operations `caller` may see and kill: nothing for everyone's.
std::optional<std::string_view> visible_user(const Caller& caller);

}  // namespace sheaf::commands
