#include "commands/handlers/writes.h"

#include <algorithm>

#include "commands/handlers/write_batch.h"
#include "expr/projection.h"

namespace sheaf::commands {
namespace {

using bson::Value;
using Outcome = WriteBatch::Outcome;

/// Past this, further errors give only their code, so that the reply stays within its limit.
constexpr size_t kDetailedErrorBytes = 4 * limits::kMebibyte;

void append_statement_error(const Error& error, bson::Builder& reply) {
  append_error(reply.size() < kDetailedErrorBytes ? error : Error(error.code(), ""), reply);
}

/// Appends an array of what `describe` says of each outcome that `selects`, unless there is none.
template <typename Selects, typename Describe>
void append_listed(std::string_view name, std::span<const Outcome> outcomes, bson::Builder& reply,
                   Selects selects, Describe describe) {
  if (std::ranges::none_of(outcomes, selects)) {
    return;
  }
  reply.open_array(name);
  for (const Outcome& outcome : outcomes) {
    if (selects(outcome)) {
      reply.push_document().append("index", count_value(&outcome - outcomes.data()));
      describe(outcome);
      reply.close();
    }
  }
  reply.close();
}

void write_reply(std::span<const Outcome> outcomes, bson::Builder& reply) {
  uint64_t affected = 0;
  uint64_t modified = 0;
  for (const Outcome& outcome : outcomes) {
    affected += outcome.matched + (outcome.upserted_id ? 1 : 0);
    modified += outcome.modified;
  }
  reply.append("n", count_value(affected));
  append_listed(
      "upserted", outcomes, reply, [](const Outcome& one) { return one.upserted_id.has_value(); },
      [&](const Outcome& one) { reply.append("_id", one.upserted_id->get()); });
  append_listed(
      "writeErrors", outcomes, reply, [](const Outcome& one) { return one.error.has_value(); },
      [&](const Outcome& one) { append_statement_error(*one.error, reply); });
  if (outcomes.front().kind == Outcome::Kind::kUpdate) {
    reply.append("nModified", count_value(modified));
  }
}

void run_changes(Operation& operation, std::vector<Change> changes) {
  WriteBatch batch(operation);
  for (Change& change : changes) {
    batch.add(std::move(change));
  }
  batch.run([&](std::span<const Outcome> outcomes) { write_reply(outcomes, operation.reply); });
}

Value checked_update(Value update) {
  if (!update.is_document() && !update.is_array()) {
    fail(Code::kFailedToParse, "an update is an object or a pipeline");
  }
  return update;
}

bson::View variables_of(const bson::Options& options) {
  return options.document("let").value_or(bson::View());
}

void write_modified(const Change& change, const ChangeResult& result, Value image,
                    bson::Builder& reply) {
  const Value upserted = result.upserted_id.get();
  reply.open_document("lastErrorObject")
      .append("n", result.matched > 0 || upserted.is_present() ? 1 : 0)
      .append("updatedExisting", change.update.is_present() ? Value(result.matched > 0) : Value())
      .append("upserted", upserted)
      .close()
      .append("value", image);
}

const catalog::Name& bulk_target(std::span<const catalog::Name> names, bson::Field first) {
  const std::optional<int64_t> position = first.value.to_exact_integer();
  if (!position || *position < 0 || *position >= std::ssize(names)) {
    fail(Code::kBadValue, "'{}' of a bulkWrite operation is no position in nsInfo", first.name);
  }
  return names[*position];
}

void add_bulk_operation(bson::View entry, std::span<const catalog::Name> names,
                        bson::View variables, WriteBatch& batch) {
  const bson::Options options(entry, "bulkWrite.ops");
  const std::string_view kind = entry.front().name;
  const catalog::Name& name = bulk_target(names, entry.front());
  if (kind == "insert") {
    batch.add_insert(name, options.allow({"insert", "document"}).required_document("document"));
    return;
  }
  Change change{.name = name, .multi = options.flag("multi"), .variables = variables};
  if (kind == "update") {
    options.allow({"update", "filter", "updateMods", "multi", "upsert", "arrayFilters", "hint",
                   "collation", "sort", "constants"});
    change.update = checked_update(options.required("updateMods"));
    change.upsert = options.flag("upsert");
    change.constants = options.document("constants").value_or(bson::View());
  } else {
    options.allow({"delete", "filter", "multi", "hint", "collation"});
  }
  change.filter = options.required_document("filter");
  change.read_common(options);
  batch.add(std::move(change));
}

void write_bulk_result(const Outcome& outcome, size_t position, bson::Builder& reply) {
  reply.append("ok", outcome.error ? 0.0 : 1.0).append("idx", count_value(position));
  if (outcome.error) {
    append_statement_error(*outcome.error, reply);
  }
  reply.append("n", count_value(outcome.matched + (outcome.upserted_id ? 1 : 0)));
  if (outcome.kind == Outcome::Kind::kUpdate) {
    reply.append("nModified", count_value(outcome.modified));
  }
  if (outcome.upserted_id) {
    reply.open_document("upserted").append("_id", outcome.upserted_id->get()).close();
  }
}

void write_bulk_reply(std::span<const Outcome> outcomes, bool errors_only, bson::Builder& reply) {
  std::array<uint64_t, 3> affected{};
  uint64_t errors = 0;
  uint64_t modified = 0;
  uint64_t upserted = 0;
  reply.open_document("cursor").append("id", int64_t{0}).open_array("firstBatch");
  for (const Outcome& outcome : outcomes) {
    affected[static_cast<size_t>(outcome.kind)] += outcome.matched;
    errors += outcome.error ? 1 : 0;
    modified += outcome.modified;
    upserted += outcome.upserted_id ? 1 : 0;
    if (outcome.error || !errors_only) {
      write_bulk_result(outcome, &outcome - outcomes.data(), reply.push_document());
      reply.close();
    }
  }
  const auto [inserted, matched, deleted] = affected;
  reply.close().append("ns", "admin.$cmd.bulkWrite").close();
  reply.append("nErrors", count_value(errors))
      .append("nInserted", count_value(inserted))
      .append("nMatched", count_value(matched))
      .append("nModified", count_value(modified))
      .append("nUpserted", count_value(upserted))
      .append("nDeleted", count_value(deleted));
}

}  // namespace

std::vector<Change> parse_updates(const Operation& operation) {
  const bson::Options command = operation.allow(
      {"updates", "ordered", "let", "bypassDocumentValidation", "bypassEmptyTsReplacement"});
  std::vector<Change> changes;
  for (const bson::View statement : operation.documents("updates")) {
    const bson::Options options(statement, "update.updates");
    options.allow({"q", "u", "multi", "upsert", "arrayFilters", "hint", "collation", "sort", "c"});
    changes
        .emplace_back(Change{.name = operation.name(),
                             .filter = options.required_document("q"),
                             .update = checked_update(options.required("u")),
                             .multi = options.flag("multi"),
                             .upsert = options.flag("upsert"),
                             .variables = variables_of(command),
                             .constants = options.document("c").value_or(bson::View())})
        .read_common(options);
  }
  return changes;
}

std::vector<Change> parse_deletes(const Operation& operation) {
  const bson::Options command = operation.allow({"deletes", "ordered", "let"});
  std::vector<Change> changes;
  for (const bson::View statement : operation.documents("deletes")) {
    const bson::Options options(statement, "delete.deletes");
    const int64_t limit = options.allow({"q", "limit", "hint", "collation"})
                              .required("limit")
                              .to_exact_integer()
                              .value_or(-1);
    if (limit != 0 && limit != 1) {
      fail(Code::kFailedToParse, "the limit of a delete is 0, for all, or 1");
    }
    changes
        .emplace_back(Change{.name = operation.name(),
                             .filter = options.required_document("q"),
                             .multi = limit == 0,
                             .variables = variables_of(command)})
        .read_common(options);
  }
  return changes;
}

std::vector<Change> parse_find_and_modify(const Operation& operation) {
  const bson::Options options = operation.allow(
      {"query", "sort", "remove", "update", "new", "fields", "upsert", "arrayFilters", "hint",
       "collation", "let", "bypassDocumentValidation", "bypassEmptyTsReplacement"});
  const bool removes = options.flag("remove");
  if (removes == options.has("update")) {
    fail(Code::kFailedToParse, "findAndModify takes either an update or remove: true");
  }
  if (removes && (options.flag("new") || options.flag("upsert") || options.has("arrayFilters"))) {
    fail(Code::kFailedToParse, "remove: true goes with none of new, upsert and arrayFilters");
  }
  Change change{.name = operation.name(),
                .filter = options.document("query").value_or(bson::View()),
                .update = removes ? Value() : checked_update(options["update"]),
                .upsert = options.flag("upsert"),
                .variables = variables_of(options),
                .validates = !options.flag("bypassDocumentValidation"),
                .stamps = !options.flag("bypassEmptyTsReplacement"),
                .keeps_images = true};
  change.read_common(options);
  return {change};
}

void run_insert(Operation& operation) {
  operation.allow({"documents", "ordered", "bypassDocumentValidation", "bypassEmptyTsReplacement"});
  const catalog::Name name = operation.name();
  WriteBatch batch(operation);
  for (const bson::View document : operation.documents("documents")) {
    batch.add_insert(name, document);
  }
  batch.run([&](std::span<const Outcome> outcomes) { write_reply(outcomes, operation.reply); });
}

void run_update(Operation& operation) {
  run_changes(operation, parse_updates(operation));
}

void run_delete(Operation& operation) {
  run_changes(operation, parse_deletes(operation));
}

void run_find_and_modify(Operation& operation) {
  const Change change = parse_find_and_modify(operation).front();
  const bson::Options options(operation.request.body, "findAndModify");
  const bson::View fields = options.document("fields").value_or(bson::View());
  const bool gives_new = options.flag("new");
  operation.write([&](const catalog::WriteTarget& target) {
    Statement statement(operation, target.transaction);
    const PreparedChange prepared(change, statement.execution, statement.arena);
    const expr::ProjectionPointer projection =
        fields.empty() ? nullptr
                       : expr::parse_find_projection(fields, prepared.filter(),
                                                     prepared.selection().parsing.scope);
    const ChangeResult result =
        prepared.apply(target, [&](const query::Plan& plan) { operation.note_plan(plan); });
    statement.account_to(operation);
    operation.work.matched = result.matched;
    operation.work.modified = result.modified;

    const std::optional<bson::Document>& image = gives_new ? result.after : result.before;
    bson::Builder projected;
    if (image && projection) {
      projection->apply(*image, query::Evaluator(statement.execution).begin(), projected);
    }
    write_modified(change, result,
                   !image       ? Value::null()
                   : projection ? projected.view()
                                : image->view(),
                   operation.reply);
  });
}

void run_fsync(Operation& operation) {
  if (operation.allow({"lock", "async"}).flag("lock")) {
    fail(Code::kCommandNotSupported,
         "writes need not be locked out for a backup: run `sheaf backup`");
  }
  operation.reply.append("numFiles", 1);
}

void run_bulk_write(Operation& operation) {
  const bson::Options options =
      operation.allow({"ops", "nsInfo", "ordered", "errorsOnly", "cursor", "let",
                       "bypassDocumentValidation", "bypassEmptyTsReplacement"});
  std::vector<catalog::Name> names;
  for (const bson::View entry : operation.documents("nsInfo")) {
    const catalog::Name& name = names.emplace_back(catalog::Name::parse(
        bson::Options(entry, "bulkWrite.nsInfo").allow({"ns"}).required_string("ns")));
    authorize(operation.caller, Permission::kWrite, name.database(), name.collection());
  }
  WriteBatch batch(operation);
  for (const bson::View entry : operation.documents("ops")) {
    add_bulk_operation(entry, names, variables_of(options), batch);
  }
  const bool errors_only = options.flag("errorsOnly");
  batch.run([&](std::span<const Outcome> outcomes) {
    write_bulk_reply(outcomes, errors_only, operation.reply);
  });
}

}  // namespace sheaf::commands
