#include "commands/reports.h"

#include "base/table.h"
#include "commands/handlers/sizes.h"
#include "index/kinds.h"

namespace sheaf::commands {
namespace {

using bson::Value;
using Documents = std::vector<bson::Document>;

Documents report_collection(const ReportSubject& subject, const bson::Options& options) {
  options.allow({"storageStats", "count"});
  const catalog::CollectionPointer collection =
      subject.engine.catalog.get_stored(subject.transaction, subject.name);
  bson::Builder report;
  report.append("ns", subject.name.full()).append("localTime", Value::date(now_milliseconds()));
  if (const std::optional<bson::View> storage = options.document("storageStats")) {
    append_storage_statistics(subject.transaction, collection.get(),
                              bson::Options(*storage, "storageStats").allow({"scale"}),
                              report.open_document("storageStats"));
    report.close();
  }
  if (options.has("count")) {
    report.append("count",
                  count_value(subject.transaction.size_of(collection->documents()).entries));
  }
  return {report.finish()};
}

uint64_t count_keys(const storage::Transaction& transaction,
                    const catalog::CollectionIndex& index) {
  if (index.is_unique()) {
    return transaction.size_of(index.state().entries).entries;
  }
  uint64_t keys = 0;
  storage::EntryCursor cursor(transaction, index.state().entries);
  for (bool more = cursor.seek(std::string_view("\0", 1)); more; more = cursor.next_key()) {
    ++keys;
  }
  return keys;
}

Documents report_indexes(const ReportSubject& subject, const bson::Options& options) {
  options.allow({});
  const catalog::CollectionPointer collection =
      subject.engine.catalog.find(subject.transaction, subject.name);
  Documents reports;
  for (const catalog::CollectionIndex& index :
       collection ? collection->indexes() : std::span<const catalog::CollectionIndex>()) {
    bson::Builder report;
    report.append("name", index.spec().name)
        .append("key", index.spec().key)
        .open_document("accesses")
        .append("ops", index.usage->uses.load())
        .append("since", Value::date(index.usage->since))
        .close()
        .append("spec", index.spec().document)
        .append("building", index.is_ready() ? Value() : Value(true))
        .append("kind", index::kind_of(index.spec().key).name)
        .append("isMultiKey", !index.state().array_paths.empty())
        .append("entries", count_value(subject.transaction.size_of(index.state().entries).entries))
        .append("distinctKeys", count_value(count_keys(subject.transaction, index)))
        .append("sizeBytes", count_value(bytes_on_disk(subject.transaction, index)));
    reports.push_back(report.finish());
  }
  return reports;
}

Documents report_operations(const ReportSubject& subject, const bson::Options& options) {
  options.allow(
      {"allUsers", "idleConnections", "idleSessions", "idleCursors", "truncateOps", "localOps"});
  if (subject.name.database() != "admin") {
    fail(Code::kInvalidNamespace, "$currentOp runs on the admin database, with {{aggregate: 1}}");
  }
  if (options.flag("idleConnections") || options.flag("idleCursors")) {
    fail(Code::kCommandNotSupported, "$currentOp lists running commands only");
  }
  return subject.engine.running.describe(options.flag("allUsers") ? visible_user(subject.caller)
                                                                  : subject.caller.user);
}

struct Report {
  std::string_view name;
  Documents (*make)(const ReportSubject& subject, const bson::Options& options);
};

constexpr Report kReports[] = {
    {"$collStats", report_collection},
    {"$indexStats", report_indexes},
    {"$currentOp", report_operations},
};

}  // namespace

Documents make_report(const ReportSubject& subject, bson::Field stage) {
  const Report* report = find_by_name(kReports, stage.name);
  invariant(report != nullptr, "each reporting stage has a report");
  return report->make(subject, bson::Options::of(stage.value, stage.name));
}

std::optional<std::string_view> visible_user(const Caller& caller) {
  return is_authorized(caller, Permission::kRoot, "admin")
             ? std::nullopt
             : std::optional<std::string_view>(caller.user);
}

}  // namespace sheaf::commands
