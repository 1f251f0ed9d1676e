#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::bson {

/// Whether a date lies in the years 0 to 9999, which four digits can spell.
constexpr bool has_iso_form(int64_t milliseconds) {
  return milliseconds >= -62'167'219'200'000 && milliseconds < 253'402'300'800'000;
}

/// Appends `2012-12-24T12:15:30.500Z`. The date must have that form.
void append_iso_date(std::string& text, int64_t milliseconds);

/// Reads `2012-12-24T12:15:30.5+01:00`. The time, its seconds, their fraction and the offset may
/// each be left out; no offset means UTC.
std::optional<int64_t> parse_iso_date(std::string_view text);

}  // namespace sheaf::bson
