#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace sheaf::expr {

/// A compiled regular expression in PCRE's syntax, on UTF-8. Thread-safe.
///
/// A match that backtracks past `limits::kRegexSteps` throws; it never passes for a miss.
class Regex {
 public:
  /// The whole match and then each group, as parts of the text; nothing for a group not taken.
  using Captures = std::vector<std::optional<std::string_view>>;

  /// `options` are letters of "imsxu". Throws if either argument is not valid.
  Regex(std::string_view pattern, std::string_view options);

  bool matches(std::string_view text) const;

  /// Looks for the first match that starts at byte `from` or later.
  bool find(std::string_view text, size_t from, Captures& captures) const;

 private:
  struct Program;

  std::shared_ptr<const Program> program_;
};

}  // namespace sheaf::expr
