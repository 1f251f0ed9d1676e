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

Cursor documents_of(client::Client& client, const Schema& schema, bson::View filter) {
  return filter.empty() ? Cursor::over_all(client, schema.database, schema.name)
                        : Cursor(client, schema.database,
                                 bson::document({{"find", schema.name}, {"filter", filter}}));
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
    const uint64_t count =
        schema.is_view()
            ? 0
            : write_documents(documents_of(client, schema, options.filter), *writer, console);
    writer->end(schema);
    console.note(fmt::format("dumped {}", schema.describe(count)));
  }
  writer->finish();
}

}  // namespace sheaf::transfer
