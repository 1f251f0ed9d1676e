#include "transfer/dump.h"

#include "bson/builder.h"
#include "bson/options.h"
#include "transfer/cursor.h"

namespace sheaf::transfer {
namespace {

std::string version_of(client::Client& client) {
  const bson::View reply =
      client::check_reply(client.run("admin", bson::document({{"buildInfo", 1}})));
  return std::string(bson::Options(reply, "buildInfo").required_string("version"));
}

uint64_t write_documents(Cursor cursor, DumpWriter& writer, Console& console) {
  uint64_t count = 0;
  for_each_batch(std::move(cursor), [&](const Batch& batch) {
    writer.write(batch.bytes);
    console.progress(count += batch.documents.size());
  });
  return count;
}

}  // namespace

void dump(client::Client& client, const DumpLocation& location, const DumpOptions& options,
          Console& console) {
  std::vector<Schema> schemas = list_schemas(client, options.selection, console);
  if (options.views_as_collections) {
    std::erase_if(schemas, [](const Schema& schema) { return !schema.is_view(); });
    for (Schema& schema : schemas) {
      schema.options = {};
    }
  }
  if (schemas.empty()) {
    fail(Code::kNamespaceNotFound, "there is no collection to dump");
  }
  const std::unique_ptr<DumpWriter> writer =
      location.is_archive ? write_archive(location, schemas, version_of(client))
                          : write_folder(location);
  for (const Schema& schema : schemas) {
    writer->begin(schema);
    uint64_t count = 0;
    if (!schema.is_view()) {
      const bson::Document find =
          bson::document({{"find", schema.name}, {"filter", options.filter}});
      count = write_documents(Cursor(client, schema.database, find), *writer, console);
    }
    writer->end(schema);
    console.note(fmt::format("dumped {}", schema.describe(count)));
  }
  writer->finish();
}

}  // namespace sheaf::transfer
