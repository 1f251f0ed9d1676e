#include "commands/handlers/write_batch.h"

namespace sheaf::commands {
namespace {

/// A batch of more statements may dirty more pages than a shared commit can hold for it.
constexpr size_t kMostInSharedCommit = 2000;

}  // namespace

WriteBatch::WriteBatch(Operation& operation) : operation_(operation) {
  const bson::Options options(operation.request.body, operation.request.body.front().name);
  ordered_ = options.flag("ordered", true);
  validates_ = !options.flag("bypassDocumentValidation");
  stamps_ = !options.flag("bypassEmptyTsReplacement");
}

void WriteBatch::add_insert(const catalog::Name& name, bson::View document) {
  try {
    bson::View prepared = catalog::prepare_for_insert(document, scratch_);
    prepared = prepared.data() == document.data() ? prepared : prepared.copy_to(arena_);
    entries_.emplace_back(Insert{&name, stamps_ ? stamp(prepared, arena_) : prepared});
  } catch (const Error& refusal) {
    entries_.emplace_back(refusal);
  }
}

void WriteBatch::add(Change change) {
  change.validates = validates_;
  change.stamps = stamps_;
  is_large_ |= change.multi;
  entries_.emplace_back(std::make_unique<Change>(std::move(change)));
}

WriteBatch::Outcome::Kind WriteBatch::kind_of(const Entry& entry) {
  const auto* change = std::get_if<std::unique_ptr<Change>>(&entry);
  return change == nullptr                ? Outcome::Kind::kInsert
         : (*change)->update.is_missing() ? Outcome::Kind::kDelete
                                          : Outcome::Kind::kUpdate;
}

void WriteBatch::end_inserts() {
  if (inserter_) {
    inserter_->finish();
    inserter_.reset();
  }
}

void WriteBatch::insert(const Insert& insert, const catalog::WriteTarget& target) {
  if (!inserter_ || inserting_into_ != insert.name) {
    end_inserts();
    refuse_reserved(*insert.name);
    inserter_.emplace(target, target.open_or_create(*insert.name),
                      catalog::Writer::Options{.validate = validates_});
    inserting_into_ = insert.name;
  }
  inserter_->insert(insert.document);
}

void WriteBatch::apply(const Change& change, const catalog::WriteTarget& target, Outcome& outcome) {
  Statement statement(operation_, target.transaction);
  ChangeResult result =
      PreparedChange(change, statement.execution, statement.arena)
          .apply(target, [&](const query::Plan& plan) { operation_.note_plan(plan); });
  statement.account_to(operation_);
  outcome.matched = result.matched;
  outcome.modified = result.modified;
  if (result.upserted_id.get().is_present()) {
    outcome.upserted_id = std::move(result.upserted_id);
  }
}

void WriteBatch::run_entry(const Entry& entry, const catalog::WriteTarget& target,
                           Outcome& outcome) {
  if (const auto* refusal = std::get_if<Error>(&entry)) {
    throw *refusal;
  }
  if (const auto* document = std::get_if<Insert>(&entry)) {
    insert(*document, target);
    outcome.matched = 1;
    return;
  }
  end_inserts();
  const Change& change = *std::get<std::unique_ptr<Change>>(entry);
  // A change of one document is checked before it is made, and a lone statement aborts the write.
  if (change.multi && entries_.size() > 1) {
    target.transaction.all_or_nothing([&] { apply(change, target, outcome); });
  } else {
    apply(change, target, outcome);
  }
}

std::vector<WriteBatch::Outcome> WriteBatch::run_all(const catalog::WriteTarget& target) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    operation_.interrupt.check();
    Outcome& outcome = outcomes.emplace_back(Outcome{kind_of(entry)});
    try {
      run_entry(entry, target, outcome);
    } catch (const Error& error) {
      if (!is_statement_error(error) || entries_.size() == 1) {
        throw;
      }
      outcome.error = error;
    }
    operation_.work.matched += outcome.matched;
    operation_.work.modified += outcome.modified;
    if (outcome.error && !operation_.work.error) {
      operation_.work.error = outcome.error;
    }
    if (outcome.error && (ordered_ || operation_.transaction != nullptr)) {
      break;
    }
  }
  end_inserts();
  return outcomes;
}

void WriteBatch::run(FunctionRef<void(std::span<const Outcome>)> reply) {
  const auto write = [&](const catalog::WriteTarget& target) {
    try {
      reply(run_all(target));
    } catch (...) {
      inserter_.reset();  // Its cursors must not outlive the transaction.
      throw;
    }
  };
  try {
    const bool is_large = is_large_ || entries_.size() > kMostInSharedCommit;
    operation_.write(write, is_large ? storage::WriteSize::kLarge : storage::WriteSize::kSmall);
  } catch (const Error& error) {
    if (!is_statement_error(error) || entries_.size() > 1) {
      throw;
    }
    operation_.reply.clear();
    operation_.work.error = error;
    const Outcome failed{.kind = kind_of(entries_.front()), .error = error};
    reply({&failed, 1});
  }
}

}  // namespace sheaf::commands
