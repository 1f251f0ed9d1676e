#pragma once

#include <string>
#include <vector>

#include "index/intervals.h"
#include "storage/entry_cursor.h"

namespace sheaf::index {

/// The bounds of a compound key as bytes: for each leading field, the ranges that it may lie in.
class KeyRanges {
 public:
  /// The bytes from `begin` up to `end`, in which the key's rest must lie from this field on.
  struct Range {
    std::string begin;
    std::string end;
    /// `begin` is one whole value, so a seek can go on to the next field's first range.
    bool is_point = false;
  };

  struct Field {
    bson::Direction direction;
    std::vector<Range> ranges;
  };

  void add_field(const IntervalSet& values, bson::Direction direction);
  /// For `min` and `max`: one range over the whole key.
  void add_whole_range(std::string begin, std::string end);

  const std::vector<Field>& fields() const { return fields_; }

 private:
  std::vector<Field> fields_;
};

/// Moves a cursor over the entries that lie within some KeyRanges, seeking past the gaps.
class RangeWalk {
 public:
  /// `only_key`, if not empty, is the one key within the ranges, which makes long keys quick.
  RangeWalk(const storage::Transaction& transaction, storage::EntryTable table,
            const KeyRanges& ranges, bool backward, std::string_view only_key);

  /// Each move says whether there is an entry in range to stand on.
  bool start();
  bool resume_after(std::string_view key, storage::Entry entry);
  bool next();
  /// Only forwards.
  bool next_key();
  /// Leaves all keys that start with the first `length` bytes of this one.
  bool skip_prefix(size_t length);

  storage::EntryCursor& cursor() { return cursor_; }

  uint64_t seeks = 0;
  /// Keys that were looked at and lay in a gap.
  uint64_t keys_skipped = 0;

 private:
  enum class Verdict { kInside, kSeek, kFinished };

  bool settle(bool positioned);
  Verdict judge(std::string_view key);
  /// Extends `target_` with the nearest range of `field` and, while those are points, of the next.
  void aim_at(size_t field, const KeyRanges::Range* range);
  bool seek_target();

  storage::EntryCursor cursor_;
  const std::vector<KeyRanges::Field>& fields_;
  bool backward_;
  std::string_view only_key_;
  std::string target_;
  /// Keys from the last accepted one up to this limit are inside too, and need no judging.
  std::string accepted_limit_;
};

}  // namespace sheaf::index
