#include "catalog/expiry.h"

#include "bson/key.h"
#include "storage/entry_cursor.h"

namespace sheaf::catalog {
namespace {

using bson::Value;

bool has_date_up_to(const storage::Transaction& transaction, const CollectionIndex& index,
                    Value cutoff) {
  const bool descending = index.spec().key.front().value.to_double() < 0;
  const auto key_of = [&](Value date) {
    std::string key;
    bson::append_key(key, date, nullptr,
                     descending ? bson::Direction::kDescending : bson::Direction::kAscending);
    return key;
  };
  const Value earliest = Value::date(INT64_MIN);
  storage::EntryCursor cursor(transaction, index.state().entries);
  return cursor.seek(key_of(descending ? cutoff : earliest)) &&
         cursor.key() <= key_of(descending ? earliest : cutoff);
}

}  // namespace

std::optional<bson::Document> find_expired(const storage::Transaction& transaction,
                                           const Collection& collection, int64_t now) {
  std::optional<bson::Builder> filter;
  for (const CollectionIndex& index : collection.indexes()) {
    const index::IndexSpec& spec = index.spec();
    if (!spec.expire_after_seconds || !index.is_ready()) {
      continue;
    }
    const Value cutoff = Value::date(now - *spec.expire_after_seconds * 1000);
    if (!has_date_up_to(transaction, index, cutoff)) {
      continue;
    }
    if (!filter) {
      filter.emplace().open_array("$or");
    }
    filter->push_document().open_document(spec.key.front().name).append("$lte", cutoff).close();
    if (spec.partial_filter) {
      filter->open_array("$and").push(spec.document["partialFilterExpression"]).close();
    }
    filter->close();
  }
  return filter ? std::optional(filter->close().finish()) : std::nullopt;
}

expr::FilterPointer unexpired_filter(const storage::Transaction& transaction,
                                     const Collection& collection, int64_t now, Arena& arena) {
  const std::optional<bson::Document> expired = find_expired(transaction, collection, now);
  if (!expired) {
    return nullptr;
  }
  const bson::View alive = bson::Builder().append("$nor", (*expired)["$or"]).finish(arena);
  return expr::parse_filter(alive, {&arena, collection.options().collator});
}

}  // namespace sheaf::catalog
