#include <algorithm>
#include <array>

#include "expr/filter_nodes.h"

namespace sheaf::expr {
namespace {

using bson::Value;
using bson::View;
using Kind = Filter::Kind;

class ConstantFilter final : public Filter {
 public:
  explicit ConstantFilter(Kind kind) : Filter(kind) {}

  bool matches(View /*document*/, Context& /*context*/) const override {
    return kind_ == Kind::kTrue;
  }
  bool matches_value(Value /*value*/, Context& /*context*/) const override {
    return kind_ == Kind::kTrue;
  }
  void add_dependencies(Dependencies& /*dependencies*/) const override {}
  void write(bson::Builder& output) const override {
    if (kind_ == Kind::kFalse) {
      output.append("$alwaysFalse", 1);
    }
  }
};

/// Where several conditions could give `$` its position, MongoDB takes the last in this order.
std::pair<std::ptrdiff_t, std::string_view> position_precedence(const Filter& filter) {
  static constexpr std::array kOrder{Kind::kElementFields, Kind::kElementValue,   Kind::kSize,
                                     Kind::kEqual,         Kind::kLessOrEqual,    Kind::kLess,
                                     Kind::kGreater,       Kind::kGreaterOrEqual, Kind::kRegex,
                                     Kind::kMod,           Kind::kExists,         Kind::kIn,
                                     Kind::kBits};
  return {std::ranges::find(kOrder, filter.kind()) - kOrder.begin(), filter.path().dotted()};
}

/// kAnd, kOr, kNor or kNot: each stops at the first child that gives the deciding answer.
class LogicalFilter final : public Filter {
 public:
  LogicalFilter(Kind kind, std::vector<FilterPointer> children)
      : Filter(kind), deciding_(kind != Kind::kAnd), once_decided_(kind == Kind::kOr) {
    children_ = std::move(children);
  }

  bool matches(View document, Context& context) const override {
    return combine([&](const Filter& child) { return child.matches(document, context); });
  }

  bool matches_value(Value value, Context& context) const override {
    return combine([&](const Filter& child) { return child.matches_value(value, context); });
  }

  std::optional<uint32_t> matched_position(View document, Context& context) const override {
    if (kind_ != Kind::kAnd) {
      return std::nullopt;
    }
    std::optional<uint32_t> position;
    const Filter* source = nullptr;
    for (const FilterPointer& child : children_) {
      const std::optional<uint32_t> found = child->matched_position(document, context);
      if (found && (!position || position_precedence(*child) >= position_precedence(*source))) {
        position = found;
        source = child.get();
      }
    }
    return position;
  }

  void add_dependencies(Dependencies& dependencies) const override {
    for (const FilterPointer& child : children_) {
      child->add_dependencies(dependencies);
    }
  }

  void write(bson::Builder& output) const override {
    if (kind_ == Kind::kNot && children_.front()->path().size() > 0) {
      output.open_document(children_.front()->path().dotted());
      write_operators(output);
      output.close();
      return;
    }
    output.open_array(kind_ == Kind::kAnd ? "$and" : kind_ == Kind::kOr ? "$or" : "$nor");
    for (const FilterPointer& child : children_) {
      child->write(output.push_document());
      output.close();
    }
    output.close();
  }

  void write_operators(bson::Builder& output) const override {
    if (kind_ == Kind::kNot) {
      output.open_document("$not");
    }
    for (const FilterPointer& child : children_) {
      child->write_operators(output);
    }
    if (kind_ == Kind::kNot) {
      output.close();
    }
  }

 private:
  template <typename Test>
  bool combine(Test test) const {
    for (const FilterPointer& child : children_) {
      if (test(*child) == deciding_) {
        return once_decided_;
      }
    }
    return !once_decided_;
  }

  bool deciding_;
  bool once_decided_;
};

class DocumentTest final : public Filter {
 public:
  DocumentTest(Kind kind, bson::Field source, std::function<bool(View, Context&)> test,
               Dependencies dependencies, std::vector<FilterPointer> implied)
      : Filter(kind),
        name_(source.name),
        test_(std::move(test)),
        dependencies_(std::move(dependencies)) {
    operand_ = source.value;
    children_ = std::move(implied);
  }

  bool matches(View document, Context& context) const override { return test_(document, context); }

  void add_dependencies(Dependencies& dependencies) const override {
    dependencies.add(dependencies_);
  }

  void write(bson::Builder& output) const override { output.append(name_, operand_); }

 private:
  std::string_view name_;
  std::function<bool(View, Context&)> test_;
  Dependencies dependencies_;
};

/// A flat kAnd or kOr, without the constants that cannot change its answer.
FilterPointer join_filters(Kind kind, std::vector<FilterPointer> filters) {
  const Kind neutral = kind == Kind::kAnd ? Kind::kTrue : Kind::kFalse;
  const Kind deciding = kind == Kind::kAnd ? Kind::kFalse : Kind::kTrue;
  if (filters.size() == 1) {
    return std::move(filters.front());
  }
  std::vector<FilterPointer> children;
  for (FilterPointer& filter : filters) {
    if (filter->kind() == deciding) {
      return std::move(filter);
    }
    if (filter->kind() == kind) {
      children.append_range(filter->children());
    } else if (filter->kind() != neutral) {
      children.push_back(std::move(filter));
    }
  }
  if (children.size() <= 1) {
    return children.empty() ? constant_filter(kind == Kind::kAnd) : std::move(children.front());
  }
  return std::make_shared<LogicalFilter>(kind, std::move(children));
}

}  // namespace

bool fits_in_list(Value operand) {
  return !operand.is(bson::Type::kRegex) &&
         !(operand.is_document() && operand.as_view().front().name.starts_with('$'));
}

FilterPointer constant_filter(bool truth) {
  return std::make_shared<ConstantFilter>(truth ? Kind::kTrue : Kind::kFalse);
}

FilterPointer negation_of(FilterPointer filter) {
  if (filter->kind() == Kind::kTrue || filter->kind() == Kind::kFalse) {
    return constant_filter(filter->kind() == Kind::kFalse);
  }
  return std::make_shared<LogicalFilter>(Kind::kNot, std::vector{std::move(filter)});
}

FilterPointer all_of(std::vector<FilterPointer> filters) {
  return join_filters(Kind::kAnd, std::move(filters));
}

FilterPointer any_of(std::vector<FilterPointer> filters, const Scope& scope) {
  FilterPointer joined = join_filters(Kind::kOr, std::move(filters));
  if (joined->kind() != Kind::kOr) {
    return joined;
  }
  const Path& path = joined->children().front()->path();
  bson::Builder list;
  for (const FilterPointer& child : joined->children()) {
    if (child->kind() != Kind::kEqual || !fits_in_list(child->operand()) ||
        child->path().dotted() != path.dotted()) {
      return joined;
    }
    list.push(child->operand());
  }
  return make_membership({path, "$in", Value::array(list.finish(*scope.arena)), scope});
}

FilterPointer none_of(std::vector<FilterPointer> filters) {
  return std::make_shared<LogicalFilter>(Kind::kNor, std::move(filters));
}

FilterPointer make_document_test(Kind kind, bson::Field source,
                                 std::function<bool(View, Context&)> test,
                                 Dependencies dependencies, std::vector<FilterPointer> implied) {
  return std::make_shared<DocumentTest>(kind, source, std::move(test), std::move(dependencies),
                                        std::move(implied));
}

std::vector<FilterPointer> conjuncts(const FilterPointer& filter) {
  if (filter->kind() == Kind::kAnd || filter->kind() == Kind::kTrue) {
    return {filter->children().begin(), filter->children().end()};
  }
  return {filter};
}

bool contains(const Filter& filter, Kind kind) {
  return filter.kind() == kind ||
         std::ranges::any_of(filter.children(),
                             [kind](const FilterPointer& child) { return contains(*child, kind); });
}

}  // namespace sheaf::expr
