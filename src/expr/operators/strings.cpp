#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/table.h"
#include "expr/dates/date_text.h"
#include "expr/number.h"
#include "expr/operator.h"
#include "expr/text.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;
using namespace std::string_view_literals;

/// The older string operators take numbers and dates as text too, and null as the empty string.
std::string_view as_text(const Call& call, size_t index) {
  const Value value = call[index];
  if (bson::has_text_payload(value.type()) || value.is_nullish()) {
    return value.is_nullish() ? "" : value.as_string();
  }
  std::string text;
  if (value.is_integer()) {
    text = std::to_string(value.as_integer());
  } else if (value.is(Type::kDouble)) {
    text = fmt::format("{:g}", value.as_double());
  } else if (value.is(Type::kDecimal)) {
    text = value.as_decimal().to_string();
  } else if (value.is(Type::kTimestamp)) {
    const LocalTime time =
        TimeZone().local(static_cast<int64_t>(value.as_timestamp() >> 32) * 1000);
    text = fmt::format("{} {:2} {}:{}", format_date("%b", time), time.civil.day(),
                       format_date("%H:%M:%S", time), value.as_timestamp() & UINT32_MAX);
  } else {
    call.require(value.is_date(), value, "a string", 16007);
    text = format_date(kIsoDateFormat, TimeZone().local(value.as_date()));
  }
  return call.arena().copy(text);
}

Value concatenate_strings(const Call& call) {
  size_t size = 0;
  for (size_t index = 0; index < call.size(); ++index) {
    if (call[index].is_nullish()) {
      return Value::null();
    }
    size += call.string(index, 16702).size();
  }
  check_text_size(size);
  char* const start = call.arena().allocate(size);
  char* end = start;
  for (const Value part : call.values()) {
    end = std::ranges::copy(part.as_string(), end).out;
  }
  return std::string_view(start, size);
}

/// Only ASCII letters change case.
template <char first>
char flip_case(char letter) {
  return letter >= first && letter < first + 26 ? static_cast<char>(letter ^ 0x20) : letter;
}

template <char first>
std::string_view with_case_flipped(const Call& call, size_t index) {
  const std::string_view text = as_text(call, index);
  char* const result = call.arena().allocate(text.size());
  std::ranges::transform(text, result, flip_case<first>);
  return {result, text.size()};
}

template <char first>
Value change_case(const Call& call) {
  return with_case_flipped<first>(call, 0);
}

Value compare_ignoring_case(const Call& call) {
  return std::clamp(with_case_flipped<'a'>(call, 0).compare(with_case_flipped<'a'>(call, 1)), -1,
                    1);
}

Value length_in_bytes(const Call& call) {
  return static_cast<int32_t>(call.string(0, 34473).size());
}

Value length_in_code_points(const Call& call) {
  return static_cast<int32_t>(count_code_points(call.string(0, 34471)));
}

Value binary_size(const Call& call) {
  return call[0].is(Type::kBinary) ? static_cast<int32_t>(call[0].as_binary().bytes.size())
                                   : static_cast<int32_t>(call.string(0, 51276).size());
}

Value substring_in_bytes(const Call& call) {
  const std::string_view text = as_text(call, 0);
  const auto whole = [&](size_t index) {
    return to_integer(call.number(index, 16034), Rounding::kTowardZero);
  };
  const int64_t start = whole(1).value_or(-1);
  call.require(start >= 0, call[1], "a start that is not negative", 50752);
  const size_t first = std::min<size_t>(start, text.size());
  const std::string_view part = text.substr(first, whole(2).value_or(-1));
  for (const size_t edge : {first, first + part.size()}) {
    if (edge < text.size() && is_continuation_byte(text[edge])) {
      fail(Code{28656}, "{} would cut a character in two; use $substrCP", call.name());
    }
  }
  return part;
}

Value substring_in_code_points(const Call& call) {
  const std::string_view text = as_text(call, 0);
  const size_t first = skip_code_points(text, 0, call.integer(1, 34451, 0));
  return text.substr(first, skip_code_points(text, first, call.integer(2, 34453, 0)) - first);
}

template <bool in_code_points>
Value index_of(const Call& call) {
  if (call[0].is_nullish()) {
    return Value::null();
  }
  const std::string_view text = call.string(0, 40091);
  const std::string_view wanted = call.string(1, 40092);
  const size_t start = call.has(2) ? call.integer(2, 40097, 0) : 0;
  const size_t end = call.has(3) ? call.integer(3, 40097, 0) : SIZE_MAX;
  if (!in_code_points) {
    return static_cast<int32_t>(text.substr(0, end).find(wanted, start));
  }
  if (start == 0 && text.empty() && wanted.empty()) {
    return 0;
  }
  // Here only the start of the match has to come before `end`.
  const size_t found = text.find(wanted, skip_code_points(text, 0, start));
  const size_t position = count_code_points(text.substr(0, found));
  return found < text.size() && position < end ? static_cast<int32_t>(position) : -1;
}

constexpr std::string_view kWhitespace =
    "\0 \t\n\v\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A"sv;

template <bool trims_start, bool trims_end>
Value trim(const Call& call) {
  std::string_view text = call.string(0, 50699);
  const std::string_view unwanted = call.has(1) ? call.string(1, 50700) : kWhitespace;
  call.require(unwanted.size() <= limits::kTrimCharacterBytes, call[1], "fewer chars", 12066800);
  while (trims_start && !text.empty()) {
    const size_t length = skip_code_points(text, 0, 1);
    if (!unwanted.contains(text.substr(0, length))) {
      break;
    }
    text.remove_prefix(length);
  }
  while (trims_end && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && is_continuation_byte(text[last])) {
      --last;
    }
    if (!unwanted.contains(text.substr(last))) {
      break;
    }
    text = text.substr(0, last);
  }
  return text;
}

using enum Arguments;
constexpr Signature kTrim = Signature::named("input chars?");
constexpr std::array kStringOperators{
    Operator{"$concat", Signature::at_least(0), kUpToNull, concatenate_strings},
    Operator{"$toLower", Signature::exactly(1), kEvaluated, change_case<'A'>},
    Operator{"$toUpper", Signature::exactly(1), kEvaluated, change_case<'a'>},
    Operator{"$strcasecmp", Signature::exactly(2), kEvaluated, compare_ignoring_case},
    Operator{"$strLenBytes", Signature::exactly(1), kEvaluated, length_in_bytes},
    Operator{"$strLenCP", Signature::exactly(1), kEvaluated, length_in_code_points},
    Operator{"$binarySize", Signature::exactly(1), kNullGivesNull, binary_size},
    Operator{"$substr", Signature::exactly(3), kEvaluated, substring_in_bytes},
    Operator{"$substrBytes", Signature::exactly(3), kEvaluated, substring_in_bytes},
    Operator{"$substrCP", Signature::exactly(3), kEvaluated, substring_in_code_points},
    Operator{"$indexOfBytes", Signature::between(2, 4), kEvaluated, index_of<false>},
    Operator{"$indexOfCP", Signature::between(2, 4), kEvaluated, index_of<true>},
    Operator{"$trim", kTrim, kNullGivesNull, trim<true, true>},
    Operator{"$ltrim", kTrim, kNullGivesNull, trim<true, false>},
    Operator{"$rtrim", kTrim, kNullGivesNull, trim<false, true>},
};
static_assert(names_are_unique(kStringOperators));

}  // namespace

std::span<const Operator> string_operators() {
  return kStringOperators;
}

}  // namespace sheaf::expr
