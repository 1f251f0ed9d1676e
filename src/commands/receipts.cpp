#include "commands/receipts.h"

#include <vector>

#include "base/clock.h"
#include "base/limits.h"
#include "bson/builder.h"

namespace sheaf::commands {
namespace {

constexpr std::string_view kReceiptPrefix = "receipt/";
/// The bytes of the `lsid`, which is random. The user's name could make a key too long.
constexpr size_t kIdBytes = 16;

std::string row_key(std::string_view session_key) {
  return std::string(kReceiptPrefix).append(session_key.substr(0, kIdBytes));
}

std::vector<std::string> old_receipts(const storage::Transaction& transaction, int64_t now) {
  std::vector<std::string> keys;
  transaction.for_each_row(kReceiptPrefix, [&](std::string_view key, storage::Row row) {
    const int64_t stored = bson::View(row.verified_payload(key).data())["at"].as_date();
    if (std::chrono::milliseconds(now - stored) > limits::kSessionIdleTime) {
      keys.emplace_back(key);
    }
  });
  return keys;
}

}  // namespace

std::optional<bson::View> find_receipt(const storage::Transaction& transaction,
                                       std::string_view session_key, int64_t number) {
  const std::string key = row_key(session_key);
  const std::optional<storage::Row> row = transaction.row(key);
  const bson::View receipt = row ? bson::View(row->verified_payload(key).data()) : bson::View();
  const bool fits = receipt["txnNumber"].is_identical_to(number) &&
                    receipt["user"].is_identical_to(session_key.substr(kIdBytes));
  return fits ? std::optional(receipt["reply"].as_view()) : std::nullopt;
}

void store_receipt(storage::Transaction& transaction, std::string_view session_key, int64_t number,
                   bson::View reply) {
  bson::Builder receipt;
  receipt.append("txnNumber", number)
      .append("user", session_key.substr(kIdBytes))
      .append("at", bson::Value::date(now_milliseconds()))
      .append("reply", reply);
  transaction.put_row(row_key(session_key), receipt.view().bytes());
}

void discard_old_receipts(storage::Store& store, int64_t now) {
  if (old_receipts(store.read(), now).empty()) {
    return;
  }
  store.write([&](storage::Transaction& transaction) {
    for (const std::string& key : old_receipts(transaction, now)) {
      transaction.erase_row(key);
    }
  });
}

}  // namespace sheaf::commands
