#pragma once

#include <string>
#include <string_view>

#include "bson/value.h"
#include "index/requirement.h"

namespace sheaf::index {

// Two bytes that UTF-8 never has mark what a literal says about its surroundings.
/// The end of the text, or ASCII white space, lies here.
inline constexpr char kSpaceMark = '\xFF';
/// An ASCII word ends or starts here, as `\b` understands words.
inline constexpr char kWordMark = '\xFE';

/// The literals, with marks, that a text must contain if `regex` matches it, apart from their case.
/// `regex` is valid. Syntax that this does not know requires nothing.
Requirement<std::string> required_literals(bson::Regex regex);

}  // namespace sheaf::index
