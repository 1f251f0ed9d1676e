#include "query/stages/record_details.h"

#include <algorithm>

#include "index/bounds.h"
#include "index/key_pattern.h"
#include "query/row_reader.h"

namespace sheaf::query {
namespace {

using bson::Value;

class RecordIdStream : public ExpandingStream {
 public:
  using ExpandingStream::ExpandingStream;

 private:
  bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
    builder_.append_all(row.document).append("$recordId", static_cast<int64_t>(row.id.value));
    emit(row, batch);
    return true;
  }
};

class ReturnKeyStage : public Stage {
 public:
  explicit ReturnKeyStage(const Choice& choice) : Stage("RETURN_KEY", {}, Flow::kEachRow) {
    if (choice.index == nullptr) {
      return;
    }
    fields_ = index::parse_key_pattern(choice.index->spec().key);
    if (std::ranges::any_of(fields_, [](auto& field) {
          return !field.word.empty() || field.path.dotted().ends_with("$**");
        })) {
      fail(Code::kCommandNotSupported, "returnKey works with ordinary indexes, which {} is not",
           choice.index->spec().name);
    }
    conditions_ = choice.filter ? expr::conjuncts(choice.filter) : conditions_;
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override {
    return std::make_unique<KeyStream>(*this, execution, std::move(input));
  }

 private:
  class KeyStream : public ExpandingStream {
   public:
    using ExpandingStream::ExpandingStream;

   private:
    bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
      static_cast<const ReturnKeyStage&>(stage_).write_key(row.document, builder_);
      emit(row, batch);
      return true;
    }
  };

  /// How many conditions on the key's fields these values are outside of.
  size_t count_misses(std::span<const Value> values) const {
    return std::ranges::count_if(conditions_, [&](const expr::FilterPointer& condition) {
      const auto field = std::ranges::find(fields_, index::tested_path(*condition), [](auto& one) {
        return std::optional<std::string_view>(one.path.dotted());
      });
      const auto bounds = field != fields_.end() ? index::bounds_of(*condition, {}) : std::nullopt;
      return bounds && !bounds->values.contains(values[field - fields_.begin()]);
    });
  }

  /// Of a document's several keys, a search meets first the least that is within its bounds.
  void write_key(bson::View document, bson::Builder& output) const {
    if (fields_.empty()) {
      return;
    }
    index::Keys keys;
    std::optional<std::pair<size_t, std::string>> best;
    index::for_each_combination(fields_, document, keys, [&](std::span<const Value> found) {
      std::vector<Value> values;
      std::string key;
      for (const index::KeyField& field : fields_) {
        const Value value = found[values.size()];
        bson::append_key(key, values.emplace_back(value.is_present() ? value : Value::null()),
                         nullptr, field.direction);
      }
      if (std::pair rank(count_misses(values), std::move(key)); !best || rank < *best) {
        best = std::move(rank);
        output.clear();
        for (size_t position = 0; position < values.size(); ++position) {
          output.append(fields_[position].path.dotted(), values[position]);
        }
      }
    });
  }

  std::vector<index::KeyField> fields_;
  std::vector<expr::FilterPointer> conditions_;
};

}  // namespace

StreamPointer RecordIdStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<RecordIdStream>(*this, execution, std::move(input));
}

StagePointer make_return_key_stage(const Choice& choice) {
  return std::make_shared<ReturnKeyStage>(choice);
}

}  // namespace sheaf::query
