#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "expr/expression.h"

namespace sheaf::expr {

/// One accumulator's running state for many groups, numbered from 0. It copies what it keeps.
/// One thread uses it at a time.
class GroupStates {
 public:
  virtual ~GroupStates() = default;

  /// Adds the next group. `key` is `{_id: ...}`'s value, which an `n` argument may read.
  virtual void add_group(bson::Value key, Context& context) = 0;
  virtual void accumulate(size_t group, bson::View document, Context& context) = 0;
  /// Folds in a group of `later`, whose documents all came after this one's. `later` may be this
  /// object, and its group stays as it is.
  virtual void merge(size_t group, GroupStates& later, size_t later_group) = 0;
  /// Never missing. Borrows from `context.arena` or from this object.
  virtual bson::Value result(size_t group, Context& context) = 0;
  /// Roughly the bytes held, in constant time.
  virtual size_t memory() const = 0;
};

/// An accumulator with its arguments, such as `{$sum: "$n"}`.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual std::unique_ptr<GroupStates> make_states() const = 0;
  /// Whether merging the states of consecutive inputs gives just what one pass would.
  virtual bool can_merge() const = 0;
  virtual void add_dependencies(Dependencies& dependencies) const = 0;
  /// Whether it only counts documents: `{$sum: 1}` or `{$count: {}}`.
  virtual bool is_count() const { return false; }
};

using AccumulatorPointer = std::shared_ptr<const Accumulator>;

/// `specification` is the operator's name with its argument.
AccumulatorPointer parse_accumulator(bson::Field specification, const Scope& scope);

std::vector<std::string_view> accumulator_names();

}  // namespace sheaf::expr
