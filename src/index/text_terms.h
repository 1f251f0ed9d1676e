#pragma once

#include <string>
#include <string_view>

#include "index/access.h"
#include "index/key_pattern.h"
#include "index/requirement.h"

/// What the indexes for regular expressions share: one way to cut both the strings of a document
/// and the literals of a query into terms. Terms have their case folded, so one index serves
/// searches with and without the `i` option.
namespace sheaf::index {

enum class TermKind {
  /// Every three characters in a row; and every two, if one is of an East Asian script.
  kGram,
  /// Every ASCII word, as `\b` sees them; and every word with other letters between ASCII
  /// delimiters.
  kWord,
};

/// The term of a value that may match whatever its other terms are, such as a stored regex.
inline constexpr std::string_view kOpaqueTerm = "\xFF";

/// Visits the terms of `document` at `field`, perhaps with repeats. It uses `keys.scratch`.
void for_each_term(TermKind kind, const KeyField& field, bson::View document, Keys& keys,
                   FunctionRef<void(std::string_view)> visit);

struct TermSearch {
  /// Trivial if the terms cannot narrow the query.
  Requirement<std::string> terms;
  /// The conjuncts that have contributed.
  std::vector<expr::FilterPointer> narrowing;
};

/// The terms at `field` that every match of `demand` has.
TermSearch required_terms(TermKind kind, const KeyField& field, const Demand& demand);

/// For `Index::reason_unused`.
std::string reason_without_terms(TermKind kind, const KeyField& field);

/// For `Index::key_version`: folding follows the version of Unicode.
std::string term_version();

}  // namespace sheaf::index
