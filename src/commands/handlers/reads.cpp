#include "commands/handlers/reads.h"

#include "base/table.h"
#include "commands/handlers/handshake.h"
#include "commands/handlers/writes.h"
#include "commands/read_queries.h"
#include "commands/reports.h"
#include "query/explain.h"
#include "query/stages/record_details.h"

namespace sheaf::commands {
namespace {

using query::Verbosity;
using storage::Transaction;

/// Appends the fields of the one document, if any, that a query gives.
void reply_with_result(Operation& operation, QueryParser parse) {
  operation.read([&](const Transaction& transaction) {
    Statement statement(operation, transaction);
    const query::Choice choice = query::choose_plan(parse(operation, statement));
    query::open_plan(choice.plan, statement.execution)->for_each_row([&](const query::Row& row) {
      operation.reply.append_all(row.document);
    });
    operation.work.returned = 1;
    statement.account_to(operation);
    operation.note_plan(choice.plan);
  });
}

struct ExplainedWrite {
  std::string_view name;
  std::vector<Change> (*parse)(const Operation&);
};

constexpr ExplainedWrite kExplainedWrites[] = {
    {"update", parse_updates},
    {"delete", parse_deletes},
    {"findAndModify", parse_find_and_modify},
    {"findandmodify", parse_find_and_modify},
};

void explain_command(Operation& operation, Verbosity verbosity) {
  const std::string_view name = operation.request.body.front().name;
  operation.read([&](const Transaction& transaction) {
    Statement statement(operation, transaction);
    statement.execution.is_dry_run = true;
    if (const QueryParser parse = find_query_parser(name)) {
      query::explain(parse(operation, statement), verbosity, operation.reply);
    } else if (const ExplainedWrite* write = find_by_name(kExplainedWrites, name)) {
      const std::vector<Change> changes = write->parse(operation);
      if (changes.size() != 1) {
        fail(Code::kInvalidLength, "explain takes a write of one statement");
      }
      const PreparedChange change(changes.front(), statement.execution, statement.arena);
      query::explain(change.rehearsal(), verbosity, operation.reply);
    } else {
      fail(Code::kIllegalOperation, "cannot explain the command '{}'", name);
    }
  });
  operation.reply.append("command", printable_command(operation.request.body))
      .open_document("serverInfo")
      .append("version", kMongoVersion)
      .append("sheafVersion", SHEAF_VERSION)
      .close();
}

Verbosity parse_verbosity(std::string_view name) {
  struct Named {
    std::string_view name;
    Verbosity verbosity;
  };
  static constexpr Named kVerbosities[] = {{"queryPlanner", Verbosity::kQueryPlanner},
                                           {"executionStats", Verbosity::kExecutionStats},
                                           {"allPlansExecution", Verbosity::kAllPlansExecution}};
  const Named* named = find_by_name(kVerbosities, name);
  if (named == nullptr) {
    fail(Code::kBadValue, "verbosity is 'queryPlanner', 'executionStats' or 'allPlansExecution'");
  }
  return named->verbosity;
}

/// Gives the cursor back to the list however the command ends: as null, unless it has more.
class Loan {
 public:
  Loan(Cursors& cursors, int64_t id) : cursors_(cursors), id_(id) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { cursors_.give_back(id_, std::move(unfinished)); }

  std::unique_ptr<Cursor> unfinished;

 private:
  Cursors& cursors_;
  int64_t id_;
};

}  // namespace

void run_find(Operation& operation) {
  const bson::Options options(operation.request.body, "find");
  operation.read([&](const Transaction& transaction) {
    auto cursor = std::make_unique<Cursor>(operation, transaction, operation.name());
    query::Choice choice = query::choose_plan(parse_find(operation, cursor->statement()));
    if (options.flag("returnKey")) {
      choice.plan.push_back({query::make_return_key_stage(choice)});
    }
    cursor->expires = !options.flag("noCursorTimeout");
    cursor->open(std::move(choice.plan));
    reply_with_cursor(operation, std::move(cursor),
                      {options.count("batchSize"), options.flag("singleBatch")});
  });
}

void run_aggregate(Operation& operation) {
  const bson::Options options(operation.request.body, "aggregate");
  if (options.flag("explain")) {
    explain_command(operation, Verbosity::kQueryPlanner);
    return;
  }
  if (!options.has("cursor")) {
    fail(Code::kFailedToParse, "aggregate needs the option 'cursor', which may be {{}}");
  }
  FirstBatch batch = FirstBatch::of(options.view());
  operation.read([&](const Transaction& transaction) {
    auto cursor = std::make_unique<Cursor>(operation, transaction, aggregate_target(operation));
    query::Plan plan = query::choose_plan(parse_aggregate(operation, cursor->statement())).plan;
    // A pipeline that writes must have done so by its reply, even with a first batch of none.
    if (const std::string_view last = plan.back().stage->name();
        last == "$out" || last == "$merge") {
      batch.size.reset();
    }
    cursor->open(std::move(plan));
    reply_with_cursor(operation, std::move(cursor), batch);
  });
}

void run_count(Operation& operation) {
  reply_with_result(operation, parse_count);
  if (operation.reply.view().empty()) {
    operation.reply.append("n", 0);
  }
}

void run_distinct(Operation& operation) {
  reply_with_result(operation, parse_distinct);
}

void run_get_more(Operation& operation) {
  const bson::Options options = operation.allow({"collection", "batchSize"});
  if (!options["getMore"].is(bson::Type::kInt64)) {
    fail(Code::kTypeMismatch, "getMore takes the id of a cursor, which is a long");
  }
  const int64_t id = options["getMore"].as_integer();
  const catalog::Name name(operation.request.database, options.required_string("collection"));
  const int64_t size = options.count("batchSize").value_or(0);
  operation.read([&](const Transaction& transaction) {
    std::unique_ptr<Cursor> cursor =
        operation.engine.cursors.borrow(id, operation.caller.user, name);
    Loan loan(operation.engine.cursors, id);
    cursor->resume(operation, transaction);
    operation.reply.open_document("cursor").open_array("nextBatch");
    if (cursor->fill(operation, size > 0 ? size : INT64_MAX)) {
      cursor->suspend();
      loan.unfinished = std::move(cursor);
    }
    operation.reply.close()
        .append("ns", name.full())
        .append("id", loan.unfinished ? id : 0)
        .close();
  });
}

void run_kill_cursors(Operation& operation) {
  const bson::Options options = operation.allow({"cursors"});
  const std::optional<std::string_view> owner = visible_user(operation.caller);
  bson::Builder killed;
  bson::Builder not_found;
  for (const bson::Field id : options.required_array("cursors")) {
    if (!id.value.is_integer()) {
      fail(Code::kTypeMismatch, "the id of a cursor is a long");
    }
    const bool found = operation.engine.cursors.kill(id.value.as_integer(), owner);
    (found ? killed : not_found).push(id.value.as_integer());
  }
  operation.reply.append("cursorsKilled", bson::Value::array(killed.view()))
      .append("cursorsNotFound", bson::Value::array(not_found.view()))
      .append("cursorsAlive", bson::Value::array({}))
      .append("cursorsUnknown", bson::Value::array({}));
}

void run_explain(Operation& operation) {
  const bson::Options options = operation.allow({"verbosity"});
  Operation explained = operation;
  explained.request = {operation.request.database, options.required_document("explain")};
  if (const auto allowed = bson::Options(explained.request.body, "explain").count("maxTimeMS");
      allowed > 0) {
    operation.interrupt.expire_after(
        std::chrono::milliseconds(std::min<int64_t>(*allowed, INT32_MAX)));
  }
  explain_command(explained,
                  parse_verbosity(options.string("verbosity").value_or("allPlansExecution")));
}

}  // namespace sheaf::commands
