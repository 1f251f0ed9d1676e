#include "commands/bulk_read.h"

#include <algorithm>
#include <array>

#include "commands/engine_state.h"
#include "storage/record_cursor.h"

namespace sheaf::commands {
namespace {

constexpr size_t kPackedBytes = limits::kMebibyte;
constexpr size_t kRecordsAtOnce = 64;

class RecordRead final : public BulkRead {
 public:
  RecordRead(EngineState& engine, const catalog::Collection& collection)
      : engine_(engine), name_(collection.name()), uuid_(collection.definition().uuid) {}

  bool read(std::string& packed) override {
    const storage::Transaction snapshot = engine_.store.read();
    const catalog::CollectionPointer collection = engine_.catalog.find(snapshot, name_);
    if (!collection || collection->definition().uuid != uuid_) {
      fail(Code::kQueryPlanKilled, "{} was dropped while it was being read", name_.full());
    }
    packed.clear();
    storage::RecordCursor cursor(snapshot, collection->documents());
    std::array<storage::Record, kRecordsAtOnce> records;
    while (!unread_.empty()) {
      for (const storage::Record& record :
           std::span(records).first(cursor.read(unread_, records))) {
        if (packed.size() >= kPackedBytes) {
          unread_ = {record.id};
          return true;
        }
        packed.append(record.verified_payload());
      }
    }
    return !packed.empty();
  }

 private:
  EngineState& engine_;
  catalog::Name name_;
  std::string uuid_;
  storage::RecordRange unread_{};
};

bool expires_documents(const catalog::CollectionIndex& index) {
  return index.spec().document.contains("expireAfterSeconds");
}

}  // namespace

std::unique_ptr<BulkRead> BulkRead::open(Engine& engine, std::string_view database,
                                         std::string_view collection) {
  EngineState& state = engine.state();
  const catalog::CollectionPointer found =
      state.catalog.find(state.store.read(), {database, collection});
  if (!found || found->is_view() || std::ranges::any_of(found->indexes(), expires_documents)) {
    return nullptr;
  }
  return std::make_unique<RecordRead>(state, *found);
}

}  // namespace sheaf::commands
