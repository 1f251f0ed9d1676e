#include "expr/update/modifiers.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>

#include "base/clock.h"
#include "base/table.h"
#include "bson/json.h"
#include "expr/number.h"
#include "expr/operator.h"
#include "expr/sort_order.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;
using bson::View;

/// An operator with its path, for messages. Unlike a Condition, it outlives the parser.
struct Subject {
  explicit Subject(const Condition& condition)
      : name(condition.name), path(condition.path.dotted()) {}

  [[noreturn]] void reject(Code code, std::string_view expected, Value found) const {
    fail(code, "{} on '{}' needs {}, but found {} of type {}", name, path, expected,
         bson::to_display(found), type_name(found.type()));
  }

  /// The items at `target`, which are none where the field is missing.
  View items(const Target& target, Code code = Code::kBadValue) const {
    if (target.is_blocked) {
      fail(Code::kPathNotViable, "{} cannot reach '{}': part of that path is no object", name,
           path);
    }
    if (target.value.is_present() && !target.value.is_array()) {
      reject(code, "an array", target.value);
    }
    return target.value.is_array() ? target.value.as_view() : View();
  }

  std::string_view name;
  std::string path;
};

Modifier parse_set(const Condition& condition) {
  return assignment_of(condition.operand);
}

Modifier parse_set_on_insert(const Condition& condition) {
  return [value = condition.operand](const Target& target, Edit& edit) {
    return edit.is_insert ? value : target.value;
  };
}

Modifier parse_unset(const Condition& /*condition*/) {
  return [](const Target& target, Edit& edit) {
    edit.is_counted |= target.value.is_present();
    return Value();
  };
}

template <Value (*operation)(Value, Value, Arena&)>
Modifier parse_arithmetic(const Condition& condition) {
  const Subject subject(condition);
  const Value operand = condition.operand;
  if (!operand.is_number()) {
    subject.reject(Code::kTypeMismatch, "a number as its argument", operand);
  }
  return [subject, operand](const Target& target, Edit& edit) {
    const Value old = target.value;
    if (old.is_missing()) {
      return operation == add ? operand : operation(operand, 0, *edit.context.arena);
    }
    if (!old.is_number()) {
      subject.reject(Code::kTypeMismatch, "a number", old);
    }
    const Value result = operation(operand, old, *edit.context.arena);
    if (old.is_integer() && operand.is_integer() && !result.is_integer()) {
      subject.reject(Code::kBadValue, "a number that will not overflow a long", old);
    }
    const bool is_same = result.type() == old.type() && !old.is_nan() && bson::equal(result, old);
    edit.is_counted |= !is_same;
    return is_same ? old : result;
  };
}

template <bool keeps_greater>
Modifier parse_extreme(const Condition& condition) {
  return [value = condition.operand, collator = condition.scope.collator](const Target& target,
                                                                          Edit& /*edit*/) {
    const auto order = bson::compare(value, target.value, collator);
    return target.value.is_missing() || (keeps_greater ? order > 0 : order < 0) ? value
                                                                                : target.value;
  };
}

/// Later than every timestamp that this process has given out.
Value next_timestamp() {
  static std::atomic<uint64_t> latest = 0;
  const uint64_t first_of_second = static_cast<uint64_t>(now_milliseconds() / 1000) << 32 | 1;
  uint64_t seen = latest.load();
  while (!latest.compare_exchange_weak(seen, std::max(seen + 1, first_of_second))) {
  }
  return Value::timestamp(std::max(seen + 1, first_of_second));
}

Modifier parse_current_date(const Condition& condition) {
  const Value operand = condition.operand;
  const bool has_type = operand.is_document() && operand.as_view().count() == 1;
  const Value type = has_type ? operand.as_view()["$type"] : Value();
  const bool is_timestamp = bson::equal(type, "timestamp");
  if (!operand.is_bool() && !is_timestamp && !bson::equal(type, "date")) {
    Subject(condition).reject(Code::kBadValue, "true, {$type: 'date'} or {$type: 'timestamp'}",
                              operand);
  }
  return [is_timestamp](const Target& /*target*/, Edit& edit) {
    edit.is_counted = true;
    return is_timestamp ? next_timestamp() : Value::date(now_milliseconds());
  };
}

Modifier parse_bit(const Condition& condition) {
  const Subject subject(condition);
  const View steps = condition.operand.is_document() ? condition.operand.as_view() : View();
  const auto is_valid = [](bson::Field step) {
    return (step.name == "and" || step.name == "or" || step.name == "xor") &&
           step.value.is_integer();
  };
  if (steps.empty() || !std::ranges::all_of(steps, is_valid)) {
    subject.reject(Code::kBadValue, "'and', 'or' or 'xor' with an integer", condition.operand);
  }
  return [subject, steps](const Target& target, Edit& /*edit*/) {
    Value result = target.value.is_present() ? target.value : 0;
    if (!result.is_integer()) {
      subject.reject(Code::kBadValue, "an integer", result);
    }
    for (const auto& [name, mask] : steps) {
      const int64_t left = result.as_integer();
      const int64_t right = mask.as_integer();
      result = integer_of_type(
          name == "and" ? left & right : (name == "or" ? left | right : left ^ right),
          wider_type(result.type(), mask.type()));
    }
    return result;
  };
}

/// The operand of `$push`, with its `$each`, `$position`, `$sort` and `$slice`.
class Push {
 public:
  explicit Push(const Condition& condition) : subject_(condition) {
    const Value operand = condition.operand;
    if (!operand.is_document() || !operand.as_view().contains("$each")) {
      added_ = {operand};
      return;
    }
    for (const auto& [name, value] : operand.as_view()) {
      if (name == "$each" && value.is_array()) {
        added_ = items_of(value.as_view());
      } else if (name == "$position" && value.to_exact_integer()) {
        position_ = *value.to_exact_integer();
      } else if (name == "$slice" && value.to_exact_integer()) {
        slice_ = *value.to_exact_integer();
      } else if (name == "$sort") {
        order_.emplace(value, condition.scope.collator);
      } else {
        subject_.reject(Code::kBadValue,
                        "an array in $each, whole numbers in $position and $slice, and no other "
                        "clause but $sort",
                        operand);
      }
    }
  }

  Value operator()(const Target& target, Edit& edit) const {
    std::vector<Value> items = items_of(subject_.items(target));
    const int64_t size = std::ssize(items);
    const int64_t position =
        position_ < 0 ? std::max<int64_t>(size + position_, 0) : std::min(position_, size);
    items.insert(items.begin() + position, added_.begin(), added_.end());
    if (order_) {
      order_->sort(items);
    }
    edit.is_counted |= (order_ && !items.empty()) || !added_.empty();
    const std::span all(items);
    const auto kept = slice_ < 0 ? all.last(-std::max(slice_, -std::ssize(all)))
                                 : all.first(std::min(slice_, std::ssize(all)));
    return bson::array_of(kept, *edit.context.arena);
  }

 private:
  Subject subject_;
  std::vector<Value> added_;
  int64_t position_ = INT64_MAX;
  int64_t slice_ = INT64_MAX;
  std::optional<ItemOrder> order_;
};

Modifier parse_push(const Condition& condition) {
  return Push(condition);
}

using ValueSet = std::set<Value, bson::Less>;

Modifier parse_add_to_set(const Condition& condition) {
  const Subject subject(condition);
  const Value operand = condition.operand;
  std::vector<Value> added{operand};
  if (operand.is_document() && operand.as_view().front().name == "$each") {
    const Value each = operand.as_view().front().value;
    if (!each.is_array() || operand.as_view().count() > 1) {
      subject.reject(each.is_array() ? Code::kBadValue : Code::kTypeMismatch,
                     "an array in $each, and nothing after it", operand);
    }
    added = items_of(each.as_view());
  }
  const ValueSet wanted(added.begin(), added.end(), {condition.scope.collator});
  return [subject, added, wanted](const Target& target, Edit& edit) {
    ValueSet absent = wanted;
    bson::Builder result;
    for (const auto& [index, item] : subject.items(target)) {
      absent.erase(item);
      result.push(item);
    }
    for (const Value item : added) {
      if (absent.erase(item) > 0) {
        result.push(item);
      }
    }
    return Value::array(result.finish(*edit.context.arena));
  };
}

Modifier parse_pop(const Condition& condition) {
  const Subject subject(condition);
  const int64_t end = condition.operand.to_exact_integer().value_or(0);
  if (end != 1 && end != -1) {
    subject.reject(Code::kFailedToParse, "1 or -1 as its argument", condition.operand);
  }
  return [subject, end](const Target& target, Edit& edit) {
    const std::vector<Value> items = items_of(subject.items(target, Code::kTypeMismatch));
    if (items.empty()) {
      return target.value;
    }
    return bson::array_of(std::span(items).subspan(end < 0 ? 1 : 0, items.size() - 1),
                          *edit.context.arena);
  };
}

Modifier removal_of(const Condition& condition, std::function<bool(Value, Context&)> is_unwanted) {
  return [subject = Subject(condition), is_unwanted = std::move(is_unwanted)](const Target& target,
                                                                              Edit& edit) {
    bson::Builder result;
    for (const auto& [index, item] : subject.items(target)) {
      if (!is_unwanted(item, edit.context)) {
        result.push(item);
      }
    }
    return target.value.is_missing() ? Value() : Value::array(result.finish(*edit.context.arena));
  };
}

Modifier parse_pull(const Condition& condition) {
  const Value operand = condition.operand;
  const Scope& scope = condition.scope;
  if ((is_field_condition(operand) && operand.as_view().front().name != "$not") ||
      operand.is(Type::kRegex)) {
    const FilterPointer filter =
        parse_item_filter(bson::Builder().append("item", operand).finish(*scope.arena), scope);
    return removal_of(condition, [filter](Value item, Context& context) {
      return filter->matches(bson::Builder().append("item", item).view(), context);
    });
  }
  if (operand.is_document()) {
    const FilterPointer filter = parse_item_filter(operand.as_view(), scope);
    return removal_of(condition, [filter](Value item, Context& context) {
      return item.is_document() && filter->matches(item.as_view(), context);
    });
  }
  return removal_of(condition, [operand, collator = scope.collator](Value item, Context&) {
    return bson::equal(item, operand, collator);
  });
}

Modifier parse_pull_all(const Condition& condition) {
  if (!condition.operand.is_array()) {
    Subject(condition).reject(Code::kBadValue, "an array as its argument", condition.operand);
  }
  const std::vector<Value> items = items_of(condition.operand.as_view());
  const ValueSet unwanted(items.begin(), items.end(), {condition.scope.collator});
  return removal_of(condition,
                    [unwanted](Value item, Context&) { return unwanted.contains(item); });
}

/// The value that `$rename` moves, or missing.
Value renamed_value(const Path& source, View root) {
  Value value = root;
  bool is_below_array = false;
  for (const Path::Step& step : source.steps()) {
    const std::optional<uint32_t> position = parse_numeral(step.name);
    if (value.is_document()) {
      value = value.as_view()[step.name];
    } else if (value.is_array() && position) {
      value = value.as_view().at(*position);
      is_below_array = true;
    } else if (value.is_present()) {
      fail(Code::kPathNotViable, "$rename cannot reach '{}': part of that path is no object",
           source.dotted());
    }
  }
  if (is_below_array && value.is_present()) {
    fail(Code::kBadValue, "$rename cannot move '{}' out of an array", source.dotted());
  }
  return value;
}

// At its source `$rename` is an `$unset`; the parser adds the other half.
constexpr std::array kUpdateOperators{
    UpdateOperator{"$addToSet", parse_add_to_set},
    UpdateOperator{"$bit", parse_bit},
    UpdateOperator{"$currentDate", parse_current_date},
    UpdateOperator{"$inc", parse_arithmetic<add>},
    UpdateOperator{"$max", parse_extreme<true>},
    UpdateOperator{"$min", parse_extreme<false>},
    UpdateOperator{"$mul", parse_arithmetic<multiply>},
    UpdateOperator{"$pop", parse_pop},
    UpdateOperator{"$pull", parse_pull},
    UpdateOperator{"$pullAll", parse_pull_all},
    UpdateOperator{"$push", parse_push},
    UpdateOperator{"$rename", parse_unset},
    UpdateOperator{"$set", parse_set},
    UpdateOperator{"$setOnInsert", parse_set_on_insert},
    UpdateOperator{"$unset", parse_unset},
};
static_assert(names_are_unique(kUpdateOperators));

}  // namespace

std::span<const UpdateOperator> update_operators() {
  return kUpdateOperators;
}

Modifier arrival_from(const Path& source, const Path& destination) {
  return [source, destination](const Target& target, Edit& edit) {
    const Value value = renamed_value(source, edit.root);
    if (value.is_present() && target.is_below_array) {
      fail(Code::kBadValue, "$rename cannot move a field into an array: '{}'",
           destination.dotted());
    }
    return value.is_present() ? value : target.value;
  };
}

Modifier assignment_of(Value value) {
  return [value](const Target& /*target*/, Edit& /*edit*/) { return value; };
}

}  // namespace sheaf::expr
