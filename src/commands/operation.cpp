#include "commands/operation.h"

#include <algorithm>
#include <utility>

#include "commands/receipts.h"
#include "query/explain.h"

namespace sheaf::commands {
namespace {

/// What drivers add to any command. The dispatcher deals with those that ask for something.
constexpr std::string_view kGenericFields[] = {
    "$db",          "lsid",
    "$clusterTime", "$readPreference",
    "txnNumber",    "autocommit",
    "readConcern",  "writeConcern",
    "maxTimeMS",    "startTransaction",
    "comment",      "apiVersion",
    "apiStrict",    "apiDeprecationErrors",
};

}  // namespace

catalog::Name Operation::name() const {
  const auto& [command, collection] = request.body.front();
  if (!collection.is_string()) {
    fail(Code::kInvalidNamespace, "{} takes the name of a collection, not a value of type {}",
         command, type_name(collection.type()));
  }
  return {request.database, collection.as_string()};
}

bson::Options Operation::allow(std::initializer_list<std::string_view> names) const {
  const std::string_view command = request.body.front().name;
  const auto check = [&](std::string_view name) {
    if (name != command && !std::ranges::contains(names, name) &&
        !std::ranges::contains(kGenericFields, name)) {
      fail(Code::kIDLUnknownField, "BSON field '{}.{}' is an unknown field.", command, name);
    }
  };
  for (const bson::Field field : request.body) {
    check(field.name);
  }
  for (const DocumentSequence& sequence : request.sequences) {
    check(sequence.name);
  }
  return {request.body, command};
}

std::vector<bson::View> Operation::documents(std::string_view name) const {
  const std::string_view command = request.body.front().name;
  const auto sequence = std::ranges::find(request.sequences, name, &DocumentSequence::name);
  std::vector<bson::View> documents;
  if (sequence != request.sequences.end() && request.body.contains(name)) {
    fail(Code::kBadValue, "{} has '{}' both in its body and beside it", command, name);
  } else if (sequence != request.sequences.end()) {
    documents = sequence->documents;
  } else {
    for (const bson::Field item : bson::Options(request.body, command).required_array(name)) {
      if (!item.value.is_document()) {
        fail(Code::kTypeMismatch, "each item of '{}.{}' must be an object", command, name);
      }
      documents.push_back(item.value.as_view());
    }
  }
  if (documents.empty() || documents.size() > limits::kWriteBatchSize) {
    fail(Code::kInvalidLength, "'{}.{}' must have from 1 to {} items, and has {}", command, name,
         limits::kWriteBatchSize, documents.size());
  }
  return documents;
}

void Operation::read(FunctionRef<void(const storage::Transaction&)> reader) const {
  if (transaction != nullptr) {
    reader(transaction->snapshot);
  } else {
    reader(engine.store.read());
  }
}

void Operation::write(FunctionRef<void(const catalog::WriteTarget&)> writer,
                      storage::WriteSize size) {
  if (transaction != nullptr) {
    writer({engine.catalog, transaction->snapshot, &transaction->log, transaction->started});
    return;
  }
  const auto write_once = [&](storage::Transaction& writing) {
    reply.clear();
    work = {.shape = std::move(work.shape)};
    const std::optional<bson::View> receipt =
        session != nullptr ? find_receipt(writing, session->key, session->number) : std::nullopt;
    if (receipt) {
      reply.append_all(*receipt);
      return;
    }
    writer({engine.catalog, writing});
    if (session != nullptr) {
      store_receipt(writing, session->key, session->number, reply.view());
    }
  };
  engine.store.write(write_once, size);
}

void Operation::note_plan(const query::Plan& plan) {
  if (engine.profiler.may_want(elapsed) && work.plan_summary.empty()) {
    work.plan_summary = query::summarize(plan);
    work.sorted =
        std::ranges::any_of(plan, [](auto& step) { return step.stage->name() == "$sort"; });
  }
}

void refuse_reserved(const catalog::Name& name) {
  const std::string_view collection = name.collection();
  if (collection.starts_with("system.") && collection != "system.js" &&
      collection != "system.users") {
    fail(Code::kInvalidNamespace,
         "cannot write to {}: names that start with 'system.' are the server's", name.full());
  }
}

void append_error(const Error& error, bson::Builder& output) {
  output.append("code", std::to_underlying(error.code())).append("errmsg", error.what());
  if (!error.details().empty()) {
    output.append_all(bson::View(error.details().data()));
  }
}

}  // namespace sheaf::commands
