#include "query/stages/distinct.h"

#include <algorithm>
#include <array>

#include "bson/key.h"
#include "query/shares.h"
#include "query/stages/group_table.h"

namespace sheaf::query {
namespace {

void check_size(size_t bytes) {
  if (bytes > limits::kDocumentBytes) {
    fail(Code{17217}, "the distinct values take more than 16 MB; use $group, which gives a cursor");
  }
}

/// Remembers some strings, so that their repeats need neither a key nor a hash.
class RecentStrings {
 public:
  /// The slot in which `text` would be; it is there if the slot equals it.
  std::string_view& slot_for(std::string_view text) {
    const auto byte = [&](size_t position) { return static_cast<uint8_t>(text[position]); };
    return slots_[(text.size() * 97 + byte(0) * 31 + byte(text.size() / 2) * 7 +
                   byte(text.size() - 1)) %
                  slots_.size()];
  }

 private:
  std::array<std::string_view, 1024> slots_;
};

class DistinctStream : public Stream {
 public:
  DistinctStream(const DistinctStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), distinct_(stage) {}

 private:
  bool produce(Batch& batch, size_t /*wanted*/) override {
    Shares shares(*this, std::move(input_));
    std::vector<std::unique_ptr<GroupTable>> tables(shares.size());
    shares.run([&](Stream& rows, size_t share) { tables[share] = collect(rows); });

    using Keyed = std::pair<std::string_view, bson::Value>;
    std::vector<Keyed> values;
    for (const auto& table : tables) {
      for (uint32_t group = 0; group < table->size(); ++group) {
        values.emplace_back(table->key(group).bytes, table->id(group));
      }
    }
    std::ranges::stable_sort(values, {}, &Keyed::first);
    values.erase(std::ranges::unique(values, {}, &Keyed::first).begin(), values.end());

    bson::Builder result;
    result.open_array("values");
    for (const Keyed& value : values) {
      check_size(result.push(value.second).size());
    }
    batch.rows.push_back({result.close().finish(batch.arena)});
    return false;
  }

  std::unique_ptr<GroupTable> collect(Stream& rows) const {
    auto table = std::make_unique<GroupTable>(std::span<const GroupField>());
    Evaluator evaluator(execution_);
    std::string key;
    size_t bytes = 0;
    RecentStrings recent;
    const auto add = [&](bson::Value value) {
      const std::string_view text = value.is_string() ? value.as_string() : "";
      if (!text.empty() && recent.slot_for(text) == text) {
        return;
      }
      key.clear();
      bson::append_key(key, value, distinct_.collator());
      if (const GroupKey hashed(key); !table->find(hashed)) {
        check_size(bytes += value.encoded_size());
        const bson::Value kept = table->id(table->add(hashed, value, evaluator.context()));
        if (!text.empty()) {
          recent.slot_for(text) = kept.as_string();
        }
      }
    };
    rows.for_each_row([&](const Row& row) { distinct_.path().for_each_value(row.document, add); });
    return table;
  }

  const DistinctStage& distinct_;
};

}  // namespace

StreamPointer DistinctStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<DistinctStream>(*this, execution, std::move(input));
}

void DistinctStage::add_needs(expr::Dependencies& needed) const {
  forget_fields(needed);
  needed.paths.push_back(path_.dotted());
}

}  // namespace sheaf::query
