#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "bson/builder.h"

namespace sheaf::expr {

/// A dotted path, split once.
class Path {
 public:
  struct Step {
    std::string name;
    /// Set where `name` is a numeral that can also mean a position in an array.
    std::optional<uint32_t> position;
  };

  Path() = default;
  /// Accepts any text, as filters do. Throws Overflow past the document depth limit.
  explicit Path(std::string_view dotted);
  /// For pipelines, projections and sorts: also refuses empty steps and those that start with `$`.
  static Path strict(std::string_view dotted);

  const std::string& dotted() const { return dotted_; }
  std::span<const Step> steps() const { return steps_; }
  size_t size() const { return steps_.size(); }

  /// The value here, looking into subdocuments only: an array on the way gives missing.
  bson::Value find_without_arrays(bson::View document) const {
    bson::Value value = document;
    for (const Step& step : steps_) {
      value = value.is_document() ? value.as_view()[step.name] : bson::Value();
    }
    return value;
  }

  /// Visits what `distinct` and `$lookup` see here: arrays on the way fan out, numerals select a
  /// position, and an array at the end gives its items. Missing values are not visited.
  void for_each_value(bson::View document, FunctionRef<void(bson::Value)> visit) const;

  /// Appends `document` to `output` with `value` here; a missing value removes the field.
  /// Whatever is on the way and is no subdocument is replaced by one.
  void write_with(bson::View document, bson::Value value, bson::Builder& output) const;

 private:
  std::string dotted_;
  std::vector<Step> steps_;
};

/// Whether `path` is `prefix` or lies below it: "a.b" starts with "a", and "ab" does not.
bool path_starts_with(std::string_view path, std::string_view prefix);

inline bool paths_overlap(std::string_view one, std::string_view other) {
  return path_starts_with(one, other) || path_starts_with(other, one);
}

/// The number that `text` spells in decimal digits and nothing else.
std::optional<uint32_t> parse_numeral(std::string_view text);

/// Whether `name` is `$ref`, `$id` or `$db`, which are a DBRef's fields and no operators.
bool is_reference_field(std::string_view name);

/// Throws unless `name` may be one step of a strict path.
void check_field_name(std::string_view name);

/// What something reads from its input, so that the planner may drop or never fetch the rest.
struct Dependencies {
  std::vector<std::string> paths;
  bool whole_document = false;
  bool text_score = false;
  bool search_score = false;
  /// It can give another result for the same input, as `$rand` does.
  bool is_volatile = false;

  void add(const Dependencies& other) {
    paths.append_range(other.paths);
    whole_document |= other.whole_document;
    text_score |= other.text_score;
    search_score |= other.search_score;
    is_volatile |= other.is_volatile;
  }
};

}  // namespace sheaf::expr
