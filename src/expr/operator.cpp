#include "expr/operator.h"

#include <algorithm>

#include "base/limits.h"
#include "bson/json.h"
#include "bson/options.h"
#include "bson/validate.h"

namespace sheaf::expr {
namespace {

using bson::Field;
using bson::Value;
using bson::View;

std::vector<Value> listed_arguments(const Operator& definition, Value specification) {
  const auto [least, most, names, literal] = definition.signature;
  std::vector<Value> values =
      specification.is_array() ? items_of(specification.as_view()) : std::vector{specification};
  if (values.size() < least || values.size() > most) {
    const bool is_short = values.size() < least;
    fail(Code{least == most ? 16020 : 28667},
         "Expression {} takes {} {} arguments. {} were passed in.", definition.name,
         least == most ? "exactly" : (is_short ? "at least" : "at most"), is_short ? least : most,
         values.size());
  }
  values.resize(std::max<size_t>(values.size(), std::ranges::count(names, ' ') + !names.empty()));
  return values;
}

}  // namespace

const std::vector<const Operator*>& all_operators() {
  static const std::vector<const Operator*> operators = [] {
    std::vector<const Operator*> all;
    for (const std::span<const Operator> family :
         {arithmetic_operators(), array_operators(), conversion_operators(), date_operators(),
          logic_operators(), object_operators(), pattern_operators(), set_operators(),
          string_operators(), summary_operators(), transcendental_operators()}) {
      for (const Operator& definition : family) {
        all.push_back(&definition);
      }
    }
    std::ranges::sort(all, {}, &Operator::name);
    return all;
  }();
  return operators;
}

std::vector<Value> written_arguments(const Operator& definition, Value specification) {
  const Signature& signature = definition.signature;
  if (signature.names.empty()) {
    const bool takes_nothing =
        signature.most == 0 && specification.is_document() && specification.as_view().empty();
    return takes_nothing ? std::vector<Value>() : listed_arguments(definition, specification);
  }
  const bool has_names =
      specification.is_document() && !specification.as_view().front().name.starts_with('$');
  if (!has_names && definition.name == "$getField") {
    return {specification, "$$CURRENT"};
  }
  return has_names || signature.most == 0
             ? named_arguments({definition.name, specification}, signature.names)
             : listed_arguments(definition, specification);
}

int64_t Call::integer(size_t index, int code, int64_t least, int64_t most) const {
  const std::optional<int64_t> number = values_[index].to_exact_integer();
  if (!number || *number < least || *number > most) {
    reject(values_[index], fmt::format("a whole number from {} to {}", least, most), code);
  }
  return *number;
}

void Call::reject(Value value, std::string_view expected, int code) const {
  if (value.is_missing()) {
    fail(Code{code}, "{} needs {}, but found a missing value", name(), expected);
  }
  fail(Code{code}, "{} needs {}, but found {} of type {}", name(), expected,
       bson::to_display(value), type_name(value.type()));
}

Value Call::text(std::string_view result) const {
  check_text_size(result.size());
  return arena().copy(result);
}

void check_text_size(size_t bytes) {
  if (bytes > limits::kIntermediateBytes) {
    fail(Code::kExceededMemoryLimit, "a string grew past {} MB while it was being built",
         limits::kIntermediateBytes / limits::kMebibyte);
  }
}

void check_depth(Value value) {
  // Each level takes at least seven bytes, so most values need no look.
  constexpr size_t kShallowBytes = size_t{7} * limits::kCommandDepth;
  if ((value.is_document() || value.is_array()) && value.bytes().size() > kShallowBytes &&
      bson::is_deeper_than(value.as_view(), limits::kCommandDepth)) {
    fail(Code::kOverflow, "a computed value may be nested at most {} deep", limits::kCommandDepth);
  }
}

std::vector<Value> named_arguments(Field specification, std::string_view names) {
  const bson::Options options = bson::Options::of(specification.value, specification.name);
  std::vector<std::string_view> known;
  std::vector<Value> values;
  for (size_t start = 0; start < names.size();) {
    const size_t end = std::min(names.find(' ', start), names.size());
    const bool is_optional = names[end - 1] == '?';
    known.push_back(names.substr(start, end - start - (is_optional ? 1 : 0)));
    values.push_back(is_optional ? options[known.back()] : options.required(known.back()));
    start = end + 1;
  }
  options.allow({}, known);
  return values;
}

std::vector<Value> items_of(View array) {
  std::vector<Value> items;
  for (const auto& [index, item] : array) {
    items.push_back(item);
  }
  return items;
}

}  // namespace sheaf::expr
