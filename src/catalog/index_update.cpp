#include "catalog/index_update.h"

#include <algorithm>

namespace sheaf::catalog {

using storage::RecordId;

IndexUpdate::IndexUpdate(const storage::Transaction& transaction, const CollectionIndex& index)
    : index_(index),
      entries_(transaction, index.state().entries),
      summaries_(index.kind->write_summaries(transaction, index.state())) {}

void IndexUpdate::prepare(std::optional<bson::View> before, std::optional<bson::View> after) {
  before ? index_.keys_of(*before, before_) : before_.clear();
  after ? index_.keys_of(*after, after_) : after_.clear();
}

void IndexUpdate::for_each_collision(FunctionRef<void(std::string_view, RecordId)> visit) {
  for (const index::Keys::Key& key : after_.keys()) {
    if (!std::ranges::binary_search(before_.keys(), key.bytes, {}, &index::Keys::Key::bytes) &&
        entries_.seek_exact(key.bytes)) {
      visit(key.bytes, entries_.entry().id());
    }
  }
}

bool IndexUpdate::is_repeated(std::string_view key) {
  return entries_.seek_exact(key) && entries_.next_in_key();
}

void IndexUpdate::apply_to_new(RecordId id) {
  // The next change reads a unique or TTL index, and one record alone gains nothing from a sort.
  if (!std::exchange(has_new_record_, true) || index_.is_unique() ||
      index_.spec().expire_after_seconds) {
    apply(id);
    return;
  }
  held_.add(after_, id);
  if (held_.is_full()) {
    held_.write_to(entries_);
  }
  apply_summary(id);
}

void IndexUpdate::apply(RecordId id) {
  held_.write_to(entries_);
  for (const index::Keys::Key& key : before_.keys()) {
    if (!std::ranges::binary_search(after_.keys(), key) &&
        !entries_.erase(key.bytes, {id, key.tag})) {
      fail(Code::kDataCorruptionDetected,
           "the index {} lacks an entry of record {}; run `sheaf check --repair`",
           index_.spec().name, id.value);
    }
  }
  for (const index::Keys::Key& key : after_.keys()) {
    if (!std::ranges::binary_search(before_.keys(), key)) {
      entries_.insert(key.bytes, {id, key.tag});
    }
  }
  apply_summary(id);
}

void IndexUpdate::apply_summary(RecordId id) {
  if (before_.summary != after_.summary) {
    if (!before_.summary.empty()) {
      summaries_->remove(id, before_.summary);
    }
    if (!after_.summary.empty()) {
      summaries_->add(id, after_.summary);
    }
  }
}

void IndexUpdate::flush() {
  held_.write_to(entries_);
  if (summaries_) {
    summaries_->flush();
  }
}

}  // namespace sheaf::catalog
