#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/interrupt.h"
#include "bson/compare.h"

namespace sheaf::expr {

/// What parsing needs besides the text: the collation, and the variables in reach.
///
/// Everything in `expr` is immutable once parsed, so threads share it freely. It borrows from the
/// BSON that it was parsed from, from `arena` and from `collator`, which must all outlive it.
struct Scope {
  /// A variable whose value is known while parsing: `let` of a command or `$lookup`, and `$$NOW`.
  struct Constant {
    std::string_view name;
    bson::Value value;
  };

  /// Holds folded constants.
  Arena* arena = nullptr;
  const bson::Collator* collator = nullptr;
  /// A later one hides an earlier one of the same name.
  std::vector<Constant> constants;
};

/// What `$meta` can read. A score is negative where the plan gives none.
struct Metadata {
  double text_score = -1;
  double search_score = -1;
};

/// One thread's state while it evaluates.
struct Context {
  /// Holds computed values. The caller decides when to clear it.
  Arena* arena = nullptr;
  const Interrupt* interrupt = nullptr;
  /// Of the document at hand.
  Metadata metadata;
  /// The values of `$let`, `$map` and similar variables; grown on demand.
  std::vector<bson::Value> variables;

  void check_interrupt() const {
    if (interrupt != nullptr) {
      interrupt->check();
    }
  }
};

/// The collator for a collation document, or null for an empty one and `{locale: "simple"}`.
/// Collators are shared, and live as long as the process.
const bson::Collator* find_collator(bson::View collation);

/// The versions of whatever collation keys depend on. An index built under others is stale.
std::string collation_version();

}  // namespace sheaf::expr
