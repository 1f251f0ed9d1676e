#pragma once

#include <string>

#include "expr/dates/calendar.h"

namespace sheaf::expr {

inline constexpr std::string_view kIsoDateFormat = "%Y-%m-%dT%H:%M:%S.%LZ";

/// Each throws unless `format_date`, or `parse_date`, knows every `%` letter in `format`.
void check_output_format(std::string_view format);
void check_input_format(std::string_view format);

/// Throws for a year that four digits cannot spell.
std::string format_date(std::string_view format, const LocalTime& time);

/// Reads `text` by `format`, or without one in any of the usual ways to write a date. It is on the
/// clocks of `zone`, or of UTC; `text` may name a zone itself only where `zone` is no other.
/// Throws ConversionFailure.
int64_t parse_date(std::string_view text, std::optional<std::string_view> format,
                   const std::optional<TimeZone>& zone);

}  // namespace sheaf::expr
