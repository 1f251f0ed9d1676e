#include "expr/accumulators/folds.h"

#include "base/limits.h"
#include "bson/json.h"

namespace sheaf::expr {

using bson::Value;

void ValueList::push(Value value) {
  const size_t start = bytes_.size();
  if (start > limits::kIntermediateBytes) {
    fail(Code::kExceededMemoryLimit, "an accumulator gathered more than {} MB for one group",
         limits::kIntermediateBytes / limits::kMebibyte);
  }
  bytes_.resize(start + 1 + value.encoded_size());
  bytes_[start] = static_cast<char>(value.type());
  value.encode(&bytes_[start + 1]);
}

Value ValueList::to_array(Arena& arena) const {
  bson::Builder items;
  for_each([&](Value value) { items.push(value); });
  return Value::array(items.finish(arena));
}

void DistinctValues::add(Value value, const bson::Collator* collator) {
  if (value.is_present() && keys.insert(bson::key_of(value, collator)).second) {
    values.push(value);
  }
}

void MergedObjects::add(Value value, const bson::Collator* /*collator*/) {
  if (value.is_document()) {
    object.set_all(value.as_view());
  } else if (!value.is_nullish()) {
    fail(Code{40400}, "$mergeObjects needs objects, but found {}", bson::to_display(value));
  }
}

Percentiles::Percentiles(Value fractions, Value method) {
  if (!bson::equal(method, "approximate")) {
    fail(Code::kBadValue, "the method of a percentile must be 'approximate'");
  }
  if (fractions.is_missing()) {
    return;
  }
  if (!fractions.is_array() || fractions.as_view().empty()) {
    fail(Code{7750301}, "the 'p' of $percentile must be an array of numbers from 0 to 1");
  }
  for (const auto& [index, fraction] : fractions.as_view()) {
    if (!fraction.is_number() || !(fraction.to_double() >= 0 && fraction.to_double() <= 1)) {
      fail(Code{7750303}, "the 'p' of $percentile takes numbers from 0 to 1, not {}",
           bson::to_display(fraction));
    }
    fractions_.push_back(fraction.to_double());
  }
}

Value Percentiles::of(std::span<double> numbers, Arena& arena) const {
  if (fractions_.empty()) {
    return percentile(numbers, 0.5);
  }
  bson::Builder results;
  for (const double fraction : fractions_) {
    results.push(percentile(numbers, fraction));
  }
  return Value::array(results.finish(arena));
}

}  // namespace sheaf::expr
