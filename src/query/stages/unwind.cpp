#include "query/stages/unwind.h"

#include "bson/options.h"
#include "query/row_reader.h"

namespace sheaf::query {
namespace {

using bson::Value;

constexpr double kGuessedItems = 3;

class UnwindStream : public ExpandingStream {
 public:
  UnwindStream(const UnwindStage& stage, Execution& execution, StreamPointer input)
      : ExpandingStream(stage, execution, std::move(input)), unwind_(stage) {}

  void suspend() override {
    next_item_.reset();
    ExpandingStream::suspend();
  }

 private:
  bool expand(const Row& row, Batch& batch, size_t wanted) override {
    if (!next_item_) {
      const Value value = unwind_.path().find_without_arrays(row.document);
      if (!value.is_array() || value.as_view().empty()) {
        expand_without_items(row, value, batch);
        return true;
      }
      next_item_ = std::ranges::next(value.as_view().begin(), position_);
    }
    for (auto& item = *next_item_; item != bson::View::end(); ++item) {
      if (batch.is_full(wanted)) {
        return false;
      }
      unwind_.write(row.document, (*item).value, position_++, builder_);
      emit(row, batch);
    }
    next_item_.reset();
    position_ = 0;
    return true;
  }

  /// Any value but null and `[]` counts as an array of itself.
  void expand_without_items(const Row& row, Value value, Batch& batch) {
    if ((value.is_nullish() || value.is_array()) && !unwind_.keeps_empty()) {
      return;
    }
    if (value.is_array()) {
      unwind_.write(row.document, {}, Value::null(), builder_);
    } else if (unwind_.position_path()) {
      unwind_.position_path()->write_with(row.document, Value::null(), builder_);
    } else {
      batch.rows.push_back(row);
      return;
    }
    emit(row, batch);
  }

  const UnwindStage& unwind_;
  std::optional<bson::View::Iterator> next_item_;
  int64_t position_ = 0;
};

}  // namespace

UnwindStage::UnwindStage(Value specification) : Stage("$unwind", specification, Flow::kEachRow) {
  std::string_view path = specification.is_string() ? specification.as_string() : "";
  if (!specification.is_string()) {
    const auto options = bson::Options::of(specification, name());
    options.allow({"path", "includeArrayIndex", "preserveNullAndEmptyArrays"});
    path = options.required_string("path");
    if (options["includeArrayIndex"].is_present()) {
      position_path_ = expr::Path::strict(options.required_string("includeArrayIndex"));
    }
    const Value keeps = options["preserveNullAndEmptyArrays"];
    if (keeps.is_present() && !keeps.is_bool()) {
      fail(Code{28809}, "preserveNullAndEmptyArrays of $unwind is true or false");
    }
    keeps_empty_ = keeps.is_truthy();
  }
  if (!path.starts_with('$')) {
    fail(Code{28818}, "the path of $unwind starts with a '$', as in \"${}\"", path);
  }
  path_ = expr::Path::strict(path.substr(1));
}

void UnwindStage::write(bson::View document, Value item, Value position,
                        bson::Builder& output) const {
  if (!position_path_) {
    path_.write_with(document, item, output);
    return;
  }
  bson::Builder unwound;
  path_.write_with(document, item, unwound);
  position_path_->write_with(unwound.view(), position, output);
}

StreamPointer UnwindStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<UnwindStream>(*this, execution, std::move(input));
}

void UnwindStage::add_needs(expr::Dependencies& needed) const {
  needed.paths.push_back(path_.dotted());
}

bool UnwindStage::lets_filter_pass(std::string_view path) const {
  // Writing a dotted position replaces whatever is no subdocument on the way to it.
  return !expr::paths_overlap(path, path_.dotted()) &&
         !(position_path_ && expr::paths_overlap(path, position_path_->steps().front().name));
}

double UnwindStage::estimate_rows(double input_rows) const {
  return input_rows * kGuessedItems;
}

void parse_unwind(bson::Field stage, const Parsing& /*parsing*/, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<UnwindStage>(stage.value));
}

}  // namespace sheaf::query
