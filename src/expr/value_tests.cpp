#include <algorithm>
#include <bitset>

#include "expr/number.h"
#include "expr/path_filter.h"
#include "expr/regex.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;
using Kind = Filter::Kind;

class EqualityTest final : public InlinedPathFilter<EqualityTest> {
 public:
  explicit EqualityTest(const Condition& condition)
      : InlinedPathFilter(Kind::kEqual, condition),
        collator_(condition.scope.collator),
        rank_(operand_.rank()) {}

  bool matches_value(Value value, Context& /*context*/) const override {
    if (value.type() != operand_.type() && value.rank() != rank_) {
      return value.is_missing() && operand_.is_null();
    }
    return bson::equal(value, operand_, collator_);
  }

 private:
  const bson::Collator* collator_;
  bson::Rank rank_;
};

/// Compares within one kind of value only, except that MinKey and MaxKey bound everything.
class InequalityTest final : public InlinedPathFilter<InequalityTest> {
 public:
  InequalityTest(Kind kind, const Condition& condition)
      : InlinedPathFilter(kind, condition),
        collator_(condition.scope.collator),
        wants_less_(kind == Kind::kLess || kind == Kind::kLessOrEqual),
        allows_equal_(kind == Kind::kLessOrEqual || kind == Kind::kGreaterOrEqual) {}

  bool matches_value(Value value, Context& /*context*/) const override {
    if (value.is_integer() && operand_.is_integer()) {
      return accepts(value.as_integer() <=> operand_.as_integer());
    }
    if (value.rank() != operand_.rank()) {
      return operand_.is(wants_less_ ? Type::kMaxKey : Type::kMinKey) ||
             (allows_equal_ && value.is_missing() && operand_.is_null());
    }
    if (value.is_nan() != operand_.is_nan()) {
      return false;
    }
    return accepts(bson::compare_any(value, operand_, collator_));
  }

 private:
  bool accepts(std::weak_ordering order) const {
    return order == 0 ? allows_equal_ : (order < 0) == wants_less_;
  }

  const bson::Collator* collator_;
  bool wants_less_;
  bool allows_equal_;
};

class MembershipTest final : public InlinedPathFilter<MembershipTest> {
 public:
  MembershipTest(const Condition& condition, std::vector<Value> values,
                 std::vector<FilterPointer> patterns)
      : InlinedPathFilter(Kind::kIn, condition), less_{condition.scope.collator} {
    values_ = std::move(values);
    children_ = std::move(patterns);
  }

  bool matches_value(Value value, Context& context) const override {
    return std::ranges::binary_search(values_, value.is_present() ? value : Value::null(), less_) ||
           std::ranges::any_of(children_, [&](const FilterPointer& pattern) {
             return pattern->matches_value(value, context);
           });
  }

  void write_operators(bson::Builder& output) const override {
    output.open_array("$in");
    for (const Value value : values_) {
      output.push(value);
    }
    for (const FilterPointer& pattern : children_) {
      output.push(pattern->operand());
    }
    output.close();
  }

 private:
  bson::Less less_;
};

class RegexTest final : public InlinedPathFilter<RegexTest> {
 public:
  explicit RegexTest(const Condition& condition)
      : InlinedPathFilter(Kind::kRegex, condition),
        regex_(operand_.as_regex().pattern, operand_.as_regex().options) {}

  bool matches_value(Value value, Context& /*context*/) const override {
    return value.rank() == bson::Rank::kString ? regex_.matches(value.as_string())
                                               : value.is_identical_to(operand_);
  }

  void write_operators(bson::Builder& output) const override {
    const auto [pattern, options] = operand_.as_regex();
    output.append("$regex", pattern);
    if (!options.empty()) {
      output.append("$options", options);
    }
  }

 private:
  Regex regex_;
};

/// Any other test, which is a function of the value alone.
template <typename Predicate>
class PredicateTest final : public InlinedPathFilter<PredicateTest<Predicate>> {
 public:
  PredicateTest(Kind kind, const Condition& condition, Predicate predicate,
                std::vector<Value> values)
      : InlinedPathFilter<PredicateTest>(kind, condition), predicate_(std::move(predicate)) {
    this->values_ = std::move(values);
  }

  bool matches_value(Value value, Context& /*context*/) const override { return predicate_(value); }

 private:
  Predicate predicate_;
};

template <typename Predicate>
FilterPointer make_predicate_test(Kind kind, const Condition& condition, Predicate predicate,
                                  std::vector<Value> values = {}) {
  return std::make_shared<PredicateTest<Predicate>>(kind, condition, std::move(predicate),
                                                    std::move(values));
}

void refuse_undefined(Value operand) {
  if (operand.is(Type::kUndefined)) {
    fail(Code::kBadValue, "cannot compare to undefined; use null or {{$type: 'undefined'}}");
  }
}

void add_types(Value name, std::vector<Type>& types) {
  if (name.is_string() && name.as_string() == "number") {
    types.insert(types.end(), {Type::kDouble, Type::kInt32, Type::kInt64, Type::kDecimal});
    return;
  }
  if (!name.is_string() && !name.is_number()) {
    fail(Code::kTypeMismatch, "a type is given by its name or its number");
  }
  const std::optional<Type> type =
      name.is_string() ? bson::type_from_name(name.as_string())
                       : bson::type_from_number(name.to_exact_integer().value_or(0));
  if (!type || type == Type::kMissing) {
    fail(Code::kBadValue, "unknown type: {}",
         name.is_string() ? std::string(name.as_string()) : std::to_string(name.to_double()));
  }
  types.push_back(*type);
}

std::vector<uint32_t> bit_positions(const Condition& condition) {
  const Value operand = condition.operand;
  std::vector<uint32_t> positions;
  if (operand.is_array()) {
    for (const auto& [index, item] : operand.as_view()) {
      const int64_t position = item.to_exact_integer().value_or(-1);
      if (position < 0 || position > INT32_MAX) {
        fail(Code::kBadValue, "the bit positions of {} must be integers from 0", condition.name);
      }
      positions.push_back(position);
    }
    return positions;
  }
  std::string mask;
  if (operand.is(Type::kBinary)) {
    mask = operand.as_binary().bytes;
  } else if (operand.to_exact_integer().value_or(-1) >= 0) {
    append_little_endian(mask, *operand.to_exact_integer());
  } else {
    fail(operand.is_number() ? Code::kFailedToParse : Code::kBadValue,
         "{} takes an array of positions, an integer from 0 or binary data", condition.name);
  }
  for (uint32_t position = 0; position < mask.size() * 8; ++position) {
    if ((mask[position / 8] >> position % 8 & 1) != 0) {
      positions.push_back(position);
    }
  }
  return positions;
}

/// An integer goes on for ever with its sign, and binary data with zeros.
bool has_bit(Value value, uint32_t position) {
  if (value.is_integer()) {
    return (value.as_integer() >> std::min(position, 63U) & 1) != 0;
  }
  const std::string_view bytes = value.as_binary().bytes;
  return position / 8 < bytes.size() && (bytes[position / 8] >> position % 8 & 1) != 0;
}

std::optional<int64_t> whole_part(Value value) {
  return value.is_number() ? to_integer(value, Rounding::kTowardZero) : std::nullopt;
}

}  // namespace

FilterPointer make_equality(const Condition& condition) {
  refuse_undefined(condition.operand);
  return std::make_shared<EqualityTest>(
      Condition{condition.path, "$eq", condition.operand, condition.scope});
}

FilterPointer make_inequality(Kind kind, const Condition& condition) {
  refuse_undefined(condition.operand);
  if (condition.operand.is(Type::kRegex)) {
    fail(Code::kBadValue, "{} cannot take a regular expression", condition.name);
  }
  return std::make_shared<InequalityTest>(kind, condition);
}

FilterPointer make_membership(const Condition& condition) {
  if (!condition.operand.is_array()) {
    fail(Code::kBadValue, "{} needs an array", condition.name);
  }
  std::vector<Value> values;
  std::vector<FilterPointer> patterns;
  for (const auto& [index, item] : condition.operand.as_view()) {
    refuse_undefined(item);
    const std::string_view first = item.is_document() ? item.as_view().front().name : "";
    if (first.starts_with('$') && !is_reference_field(first)) {
      fail(Code::kBadValue, "cannot nest $ under {}", condition.name);
    }
    if (item.is(Type::kRegex)) {
      patterns.push_back(make_regex_test({condition.path, "$regex", item, condition.scope}));
    } else {
      values.push_back(item);
    }
  }
  const bson::Less less{condition.scope.collator};
  std::ranges::stable_sort(values, less);
  values.erase(std::unique(values.begin(), values.end(), std::not_fn(less)), values.end());
  if (values.size() + patterns.size() > 1) {
    return std::make_shared<MembershipTest>(condition, std::move(values), std::move(patterns));
  }
  if (!values.empty()) {
    return make_equality({condition.path, "$eq", values.front(), condition.scope});
  }
  return patterns.empty() ? constant_filter(false) : patterns.front();
}

FilterPointer make_regex_test(const Condition& condition) {
  return std::make_shared<RegexTest>(condition);
}

FilterPointer make_existence_test(const Condition& condition) {
  return make_predicate_test(Kind::kExists, {condition.path, "$exists", true, condition.scope},
                             [](Value value) { return value.is_present(); });
}

std::vector<Type> parse_types(Value specification) {
  std::vector<Type> types;
  if (specification.is_array()) {
    for (const auto& [index, name] : specification.as_view()) {
      add_types(name, types);
    }
  } else {
    add_types(specification, types);
  }
  if (types.empty()) {
    fail(Code::kFailedToParse, "a list of types must name at least one");
  }
  return types;
}

FilterPointer make_type_test(const Condition& condition) {
  std::bitset<256> wanted;
  for (const Type type : parse_types(condition.operand)) {
    wanted.set(static_cast<uint8_t>(type));
  }
  std::vector<Value> numbers;
  for (int32_t number = -1; number <= INT8_MAX; ++number) {
    if (wanted[static_cast<uint8_t>(number)]) {
      numbers.emplace_back(number);
    }
  }
  return make_predicate_test(
      Kind::kType, condition,
      [wanted](Value value) { return wanted[static_cast<uint8_t>(value.type())]; },
      std::move(numbers));
}

FilterPointer make_size_test(const Condition& condition) {
  const int64_t size = condition.operand.to_exact_integer().value_or(-1);
  if (size < 0 || size > INT32_MAX) {
    fail(Code::kBadValue, "$size needs a whole number that is not negative");
  }
  return make_predicate_test(Kind::kSize, condition, [size](Value value) {
    return value.is_array() && value.as_view().count() == static_cast<size_t>(size);
  });
}

FilterPointer make_remainder_test(const Condition& condition) {
  const bson::View pair = condition.operand.is_array() ? condition.operand.as_view() : bson::View();
  const std::optional<int64_t> divisor = whole_part(pair.at(0));
  const std::optional<int64_t> remainder = whole_part(pair.at(1));
  if (!divisor || !remainder || pair.count() != 2) {
    fail(Code::kBadValue, "$mod needs an array of two finite numbers: a divisor and a remainder");
  }
  if (divisor == 0) {
    fail(Code::kBadValue, "the divisor of $mod cannot be 0");
  }
  return make_predicate_test(Kind::kMod, condition, [divisor, remainder](Value value) {
    const std::optional<int64_t> number = whole_part(value);
    return number && (divisor == -1 ? 0 : *number % *divisor) == remainder;
  });
}

FilterPointer make_bit_test(const Condition& condition) {
  const bool needs_all = condition.name.starts_with("$bitsAll");
  const bool wanted = condition.name.ends_with("Set");
  return make_predicate_test(
      Kind::kBits, condition,
      [positions = bit_positions(condition), needs_all, wanted](Value value) {
        if (const std::optional<int64_t> number = value.to_exact_integer()) {
          value = *number;
        } else if (!value.is(Type::kBinary)) {
          return false;
        }
        const auto agrees = [&](uint32_t position) { return has_bit(value, position) == wanted; };
        return needs_all ? std::ranges::all_of(positions, agrees)
                         : std::ranges::any_of(positions, agrees);
      });
}

}  // namespace sheaf::expr
