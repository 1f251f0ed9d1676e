#include "transfer/cursor.h"

#include "bson/builder.h"
#include "bson/options.h"
#include "transfer/pipeline.h"

namespace sheaf::transfer {
namespace {

/// Enough to hide a round trip, and few enough that ordinary documents stay in the cache.
constexpr int32_t kBatchDocuments = 4096;

}  // namespace

Cursor::Cursor(client::Client& client, std::string database, bson::Document command)
    : client_(client), database_(std::move(database)), command_(std::move(command)) {}

Cursor Cursor::over_all(client::Client& client, const std::string& database,
                        std::string_view collection) {
  Cursor cursor(client, database, bson::document({{"find", collection}}));
  if (client.engine() != nullptr) {
    cursor.records_ = commands::BulkRead::open(*client.engine(), database, collection);
  }
  return cursor;
}

bool Cursor::read(Batch& batch) {
  if (records_ != nullptr) {
    const bool has_more = records_->read(batch.bytes);
    batch.find_documents();
    return has_more;
  }
  if (command_.view().empty()) {
    return false;
  }
  const bson::View reply = client::check_reply(client_.run(database_, command_));
  const bson::Options cursor = bson::Options::of(reply["cursor"], "a cursor");
  batch.bytes.clear();
  for (const bson::Field item :
       cursor.required_array(cursor.has("firstBatch") ? "firstBatch" : "nextBatch")) {
    if (!item.value.is_document()) {
      fail(Code::kProtocolError, "the server's cursor holds something other than documents");
    }
    batch.bytes.append(item.value.bytes());
  }
  batch.find_documents();

  const int64_t id = cursor.integer("id").value_or(0);
  const std::string_view name = cursor.required_string("ns");
  command_ = id == 0 ? bson::Document()
                     : bson::document({{"getMore", id},
                                       {"collection", name.substr(name.find('.') + 1)},
                                       {"batchSize", kBatchDocuments}});
  return true;
}

void for_each_batch(Cursor cursor, FunctionRef<void(const Batch&)> visit) {
  run_pipeline<Batch>(
      0, [&](Batch& batch, const Batch& /*previous*/) { return cursor.read(batch); },
      [](Batch& /*batch*/, size_t /*slice*/) {}, visit);
}

}  // namespace sheaf::transfer
