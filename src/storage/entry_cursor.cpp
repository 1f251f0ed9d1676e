#include "storage/entry_cursor.h"

namespace sheaf::storage {

EntryCursor::EntryCursor(const Transaction& transaction, EntryTable table)
    : stored_(transaction, table), buffer_(transaction.buffer_.get()), slot_(table.slot) {}

bool EntryCursor::start_merging() {
  if (buffer_ != nullptr && merging_ == nullptr) {
    const auto table = buffer_->entries.find(slot_);
    merging_ = table != buffer_->entries.end() ? &table->second : nullptr;
  }
  return merging_ != nullptr;
}

bool EntryCursor::merge_from(const Position& from) {
  bool stored = stored_.seek(from.first, from.second);
  for (auto change = merging_->lower_bound(from);; ++change) {
    Position next_stored = stored ? Position(stored_.key(), stored_.entry()) : Position();
    if (change == merging_->end() || (stored && next_stored < change->first)) {
      position_ = std::move(next_stored);
      return stored;
    }
    if (change->second) {
      position_ = change->first;
      return true;
    }
    if (stored && next_stored == change->first) {
      stored = stored_.next();
    }
  }
}

bool EntryCursor::merge_before(const Position& limit) {
  bool stored = stored_.seek_before(limit.first, limit.second);
  for (auto change = std::make_reverse_iterator(merging_->lower_bound(limit));; ++change) {
    Position next_stored = stored ? Position(stored_.key(), stored_.entry()) : Position();
    if (change == merging_->rend() || (stored && next_stored > change->first)) {
      position_ = std::move(next_stored);
      return stored;
    }
    if (change->second) {
      position_ = change->first;
      return true;
    }
    if (stored && next_stored == change->first) {
      stored = stored_.previous();
    }
  }
}

bool EntryCursor::seek(std::string_view key, Entry from) {
  return start_merging() ? merge_from({std::string(key), from}) : stored_.seek(key, from);
}

bool EntryCursor::seek_before(std::string_view key, Entry limit) {
  return start_merging() ? merge_before({std::string(key), limit})
                         : stored_.seek_before(key, limit);
}

bool EntryCursor::seek_exact(std::string_view key, Entry from) {
  if (!start_merging()) {
    return stored_.seek_exact(key, from);
  }
  const Position target(key, from);
  return merge_from(target) && position_.first == target.first;
}

bool EntryCursor::next() {
  return merging_ ? seek(position_.first, Entry(position_.second.bits + 1)) : stored_.next();
}

bool EntryCursor::previous() {
  return merging_ ? seek_before(position_.first, position_.second) : stored_.previous();
}

bool EntryCursor::next_in_key() {
  return merging_ ? seek_exact(position_.first, Entry(position_.second.bits + 1))
                  : stored_.next_in_key();
}

bool EntryCursor::next_key() {
  return merging_ ? seek(position_.first + '\0') : stored_.next_key();
}

size_t EntryCursor::count() {
  if (!merging_) {
    return stored_.count();
  }
  const Position here = position_;
  std::vector<Entry> entries;
  seek_exact(here.first);
  read_key(entries);
  position_ = here;
  return entries.size();
}

void EntryCursor::read_key(std::vector<Entry>& entries) {
  if (!merging_) {
    stored_.read_key(entries);
    return;
  }
  const Position first = position_;
  do {
    entries.push_back(entry());
  } while (next_in_key());
  position_ = first;
}

void EntryCursor::insert(std::string_view key, Entry entry) {
  if (buffer_ != nullptr) {
    buffer_->entries[slot_][Position(key, entry)] = true;
  } else {
    stored_.insert(key, entry);
  }
}

bool EntryCursor::erase(std::string_view key, Entry entry) {
  if (buffer_ == nullptr) {
    return stored_.erase(key, entry);
  }
  const bool present = seek_exact(key, entry) && this->entry() == entry;
  buffer_->entries[slot_][Position(key, entry)] = false;
  return present;
}

void EntryCursor::append(std::string_view key, std::span<const Entry> entries, bool continues_key) {
  if (buffer_ == nullptr) {
    stored_.append(key, entries, continues_key);
    return;
  }
  for (const Entry entry : entries) {
    insert(key, entry);
  }
}

}  // namespace sheaf::storage
