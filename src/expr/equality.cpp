#include "expr/equality.h"

#include "expr/path_filter.h"

namespace sheaf::expr {
namespace {

using bson::Value;

/// Matches nothing, and so is offered every value along its path.
class Walker final : public InlinedPathFilter<Walker> {
 public:
  Walker(const Path& path, FunctionRef<void(Value)> visitor)
      : InlinedPathFilter(Kind::kOpaque, path), visitor_(visitor) {}

  bool matches_value(Value value, Context& /*context*/) const override {
    visitor_(value);
    return false;
  }

 private:
  FunctionRef<void(Value)> visitor_;
};

}  // namespace

FilterPointer equal_to_any(const Path& path, std::span<const Value> values, const Scope& scope) {
  std::vector<FilterPointer> tests;
  bson::Builder list;
  for (const Value value : values) {
    if (fits_in_list(value)) {
      list.push(value);
    } else {
      tests.push_back(make_equality({path, "$eq", value, scope}));
    }
  }
  tests.push_back(make_membership({path, "$in", Value::array(list.finish(*scope.arena)), scope}));
  return any_of(std::move(tests), scope);
}

ComparedValues::ComparedValues(const Path& path, FunctionRef<void(Value)> visitor)
    : walker_(std::make_shared<Walker>(path, visitor)) {}

}  // namespace sheaf::expr
