#include "bson/decimal.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>

#include "bson/intel_decimal.h"

namespace sheaf::bson {
namespace {

using Wide = unsigned __int128;

constexpr int kPrecision = 34;
constexpr int kLeastExponent = -6176;
constexpr int kGreatestExponent = 6111;
constexpr uint64_t kDecimalSignBit = uint64_t{1} << 63;
constexpr Wide kCoefficientLimit = Wide{100'000'000'000'000'000} * 100'000'000'000'000'000;

/// A decimal numeral without its point, sign or leading zeros.
struct Numeral {
  std::string digits;
  int64_t exponent = 0;
};

bool is_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool strip_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) {
    text.remove_prefix(1);
  }
  return negative;
}

std::optional<int64_t> read_exponent(std::string_view text) {
  const bool negative = strip_sign(text);
  if (text.empty() || !is_digits(text)) {
    return std::nullopt;
  }
  int32_t magnitude = INT32_MAX;  // Stays so on overflow, which is as far out of range.
  std::from_chars(text.data(), text.data() + text.size(), magnitude);
  return negative ? -magnitude : magnitude;
}

std::optional<Numeral> read_numeral(std::string_view text) {
  const size_t mark = text.find_first_of("eE");
  const auto exponent = mark == std::string_view::npos ? 0 : read_exponent(text.substr(mark + 1));
  text = text.substr(0, mark);
  const size_t point = text.find('.');
  const std::string_view fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  std::string digits = std::string(text.substr(0, point)).append(fraction);
  if (!exponent || digits.empty() || !is_digits(digits)) {
    return std::nullopt;
  }
  digits.erase(0, digits.find_first_not_of('0'));
  return Numeral{digits, *exponent - static_cast<int64_t>(fraction.size())};
}

/// Trades trailing zeros against the exponent until the numeral fits, if it can without loss.
std::optional<Decimal> encode_exactly(Numeral numeral) {
  auto& [digits, exponent] = numeral;
  if (digits.empty()) {
    exponent = std::clamp<int64_t>(exponent, kLeastExponent, kGreatestExponent);
  }
  for (; (digits.size() > kPrecision || exponent < kLeastExponent) && digits.ends_with('0');
       ++exponent) {
    digits.pop_back();
  }
  for (; exponent > kGreatestExponent && digits.size() < kPrecision; --exponent) {
    digits.push_back('0');
  }
  if (digits.size() > kPrecision || exponent < kLeastExponent || exponent > kGreatestExponent) {
    return std::nullopt;
  }
  Wide coefficient = 0;
  for (const char digit : digits) {
    coefficient = coefficient * 10 + (digit - '0');
  }
  const auto biased = static_cast<uint64_t>(exponent - kLeastExponent);
  return Decimal{static_cast<uint64_t>(coefficient),
                 biased << 49 | static_cast<uint64_t>(coefficient >> 64)};
}

std::optional<Decimal> encode_rounded(const Numeral& numeral) {
  std::string text = fmt::format("{}E{}", numeral.digits, numeral.exponent);
  _IDEC_flags flags = 0;
  const Decimal rounded =
      from_intel(bid128_from_string(text.data(), BID_ROUNDING_TO_NEAREST, &flags));
  return rounded.is_infinite() || rounded.is_zero() ? std::nullopt : std::optional(rounded);
}

std::optional<Decimal> parse_magnitude(std::string_view text, Decimal::Inexact inexact) {
  const auto spells = [&](std::string_view word) {
    return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
  };
  if (spells("nan")) {
    return Decimal{0, uint64_t{0x1F} << 58};
  }
  if (spells("inf") || spells("infinity")) {
    return Decimal{0, uint64_t{0x1E} << 58};
  }
  const std::optional<Numeral> numeral = read_numeral(text);
  if (!numeral) {
    return std::nullopt;
  }
  const std::optional<Decimal> exact = encode_exactly(*numeral);
  return exact || inexact == Decimal::Inexact::kRefuse ? exact : encode_rounded(*numeral);
}

std::string format_magnitude(Decimal::Parts parts) {
  std::string digits = fmt::format("{}", parts.coefficient);
  const int before_point = static_cast<int>(digits.size()) + parts.exponent;
  if (parts.exponent > 0 || before_point < -5) {
    if (digits.size() > 1) {
      digits.insert(1, ".");
    }
    return fmt::format("{}E{:+}", digits, before_point - 1);
  }
  if (parts.exponent == 0) {
    return digits;
  }
  return before_point > 0 ? digits.insert(before_point, ".")
                          : "0." + std::string(-before_point, '0') + digits;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text, Inexact inexact) {
  const bool negative = strip_sign(text);
  std::optional<Decimal> number = parse_magnitude(text, inexact);
  if (number && negative) {
    number->high |= kDecimalSignBit;
  }
  return number;
}

Decimal Decimal::from_integer(int64_t number) {
  return from_intel(bid128_from_int64(number));
}

Decimal Decimal::from_double(double number) {
  _IDEC_flags flags = 0;
  return from_intel(binary64_to_bid128(number, BID_ROUNDING_TO_NEAREST, &flags));
}

Decimal::Parts Decimal::parts() const {
  // The standard reads a coefficient of more than 34 digits as zero, in either layout.
  if ((high >> 61 & 3) == 3) {
    return {0, static_cast<int>(high >> 47 & 0x3FFF) + kLeastExponent};
  }
  const Wide coefficient = Wide{high & ((uint64_t{1} << 49) - 1)} << 64 | low;
  return {coefficient < kCoefficientLimit ? coefficient : 0,
          static_cast<int>(high >> 49 & 0x3FFF) + kLeastExponent};
}

double Decimal::to_double() const {
  _IDEC_flags flags = 0;
  return bid128_to_binary64(to_intel(*this), BID_ROUNDING_TO_NEAREST, &flags);
}

std::pair<double, bool> Decimal::floor_double() const {
  _IDEC_flags flags = 0;
  const double floor = bid128_to_binary64(to_intel(*this), BID_ROUNDING_DOWN, &flags);
  return {floor, (flags & BID_INEXACT_EXCEPTION) == 0};
}

std::optional<int64_t> Decimal::to_exact_integer() const {
  _IDEC_flags flags = 0;
  const int64_t integer = bid128_to_int64_xint(to_intel(*this), &flags);
  return flags == 0 ? std::optional(integer) : std::nullopt;
}

std::string Decimal::to_string() const {
  if (is_nan()) {
    return "NaN";
  }
  std::string text = is_negative() ? "-" : "";
  return text.append(is_infinite() ? "Infinity" : format_magnitude(parts()));
}

std::partial_ordering compare(Decimal left, Decimal right) {
  if (left.is_nan() || right.is_nan()) {
    return std::partial_ordering::unordered;
  }
  _IDEC_flags flags = 0;
  return bid128_quiet_greater(to_intel(left), to_intel(right), &flags) <=>
         bid128_quiet_less(to_intel(left), to_intel(right), &flags);
}

}  // namespace sheaf::bson
