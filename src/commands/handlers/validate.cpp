#include "commands/handlers/validate.h"

#include "catalog/check.h"

namespace sheaf::commands {
namespace {

std::vector<std::string> list_errors(const catalog::CollectionReport& report) {
  std::vector<std::string> errors = report.faults;
  for (const catalog::IndexReport& index : report.indexes) {
    for (const std::string& fault : index.faults) {
      errors.push_back(fmt::format("index {}: {}", index.name, fault));
    }
  }
  return errors;
}

/// Where MongoDB lists single entries, this gives a count for each index.
void append_counts(std::string_view name, uint64_t catalog::IndexReport::* count,
                   const catalog::CollectionReport& report, bson::Builder& reply) {
  reply.open_array(name);
  for (const catalog::IndexReport& index : report.indexes) {
    if (index.*count > 0) {
      reply.push(bson::document({{"indexName", index.name}, {"count", count_value(index.*count)}}));
    }
  }
  reply.close();
}

void append_indexes(const catalog::CollectionReport& report, bson::Builder& reply) {
  append_counts("extraIndexEntries", &catalog::IndexReport::extra, report, reply);
  append_counts("missingIndexEntries", &catalog::IndexReport::missing, report, reply);
  reply.append("nIndexes", count_value(report.indexes.size())).open_document("keysPerIndex");
  for (const catalog::IndexReport& index : report.indexes) {
    reply.append(index.name, count_value(index.entries));
  }
  reply.close().open_document("indexDetails");
  for (const catalog::IndexReport& index : report.indexes) {
    reply.append(index.name, bson::document({{"valid", index.faults.empty()}}));
  }
  reply.close();
}

}  // namespace

void run_validate(Operation& operation) {
  // Every check is a full one, of the BSON and the metadata too, that blocks nobody.
  const bson::Options options =
      operation.allow({"full", "metadata", "checkBSONConformance", "background", "repair"});
  if (options.flag("repair")) {
    fail(Code::kCommandNotSupported, "validate does not repair; run `sheaf check --repair`");
  }
  const catalog::CollectionReport report =
      catalog::check_collection(operation.engine.catalog, operation.name(), operation.interrupt);
  Arena arena;
  operation.reply.append("valid", report.is_clean())
      .append("repaired", false)
      .append("ns", report.name.full())
      .append("uuid", bson::Value::binary({bson::Binary::kUuid, report.uuid}, arena))
      .append("warnings", bson::array_of(report.warnings, arena))
      .append("errors", bson::array_of(list_errors(report), arena))
      .append("nrecords", count_value(report.records))
      .append("nInvalidDocuments", count_value(report.damaged_records))
      .open_array("corruptRecords");
  for (const storage::RecordId id : report.damaged_ids) {
    operation.reply.push(static_cast<int64_t>(id.value));
  }
  append_indexes(report, operation.reply.close());
}

}  // namespace sheaf::commands
