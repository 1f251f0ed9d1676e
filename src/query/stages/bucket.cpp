#include "query/stages/bucket.h"

#include <algorithm>

#include "bson/json.h"
#include "query/stages/bucket_parts.h"
#include "query/stages/sort.h"

namespace sheaf::query {
namespace {

using bson::Value;
using bson::View;

/// The lower boundary of the bucket that a document belongs to, or the default.
class BucketOf final : public expr::Expression {
 public:
  BucketOf(const bson::Options& options, const expr::Scope& scope)
      : input_(parse_group_by(options.required("groupBy"), scope)), less_{scope.collator} {
    for (const auto& [index, boundary] : options.required_array("boundaries")) {
      boundaries_.push_back(constant_of(boundary, scope));
    }
    const auto is_out_of_order = [&](Value lower, Value upper) {
      return lower.rank() != upper.rank() || !less_(lower, upper);
    };
    if (boundaries_.size() < 2 ||
        std::ranges::adjacent_find(boundaries_, is_out_of_order) != boundaries_.end()) {
      fail(Code{40194}, "$bucket needs two or more boundaries of one type, in ascending order");
    }
    if (options["default"].is_present()) {
      default_ = constant_of(options["default"], scope);
      if (!less_(default_, boundaries_.front()) && less_(default_, boundaries_.back())) {
        fail(Code{40199}, "the default of $bucket must lie outside its boundaries");
      }
    }
  }

  Value evaluate(View root, expr::Context& context) const override {
    const Value value = input_->evaluate(root, context);
    const auto upper = std::ranges::upper_bound(boundaries_, value, less_);
    if (upper != boundaries_.begin() && upper != boundaries_.end()) {
      return *std::prev(upper);
    }
    if (default_.is_missing()) {
      fail(Code{7158303}, "$bucket has no bucket for {}; give it a default",
           value.is_present() ? bson::to_display(value) : "a missing value");
    }
    return default_;
  }

  void add_dependencies(expr::Dependencies& needed) const override {
    input_->add_dependencies(needed);
  }

 private:
  static Value constant_of(Value specification, const expr::Scope& scope) {
    const std::optional<Value> value = expr::parse_expression(specification, scope)->constant();
    if (!value) {
      fail(Code{40191}, "the boundaries and the default of $bucket must be constants");
    }
    return *value;
  }

  expr::ExpressionPointer input_;
  bson::Less less_;
  std::vector<Value> boundaries_;
  Value default_;
};

/// Appends a `$group` and a `$sort`.
void add_sorted_groups(Value group_by, expr::ExpressionPointer key, const bson::Options& options,
                       bson::Field order, const expr::Scope& scope, Pipeline& pipeline) {
  bson::Builder group;
  group.append("_id", group_by).append_all(bucket_output(options));
  pipeline.push_back(std::make_shared<GroupStage>(group.finish(*scope.arena), std::move(key),
                                                  parse_group_fields(bucket_output(options), scope),
                                                  scope.collator));
  pipeline.push_back(std::make_shared<SortStage>(
      expr::SortOrder(bson::Builder().append(order).finish(*scope.arena), scope)));
}

}  // namespace

expr::ExpressionPointer parse_group_by(Value value, const expr::Scope& scope) {
  const std::string_view start = value.is_document() ? value.as_view().front().name
                                                     : (value.is_string() ? value.as_string() : "");
  if (!start.starts_with('$')) {
    fail(Code{40202}, "what to group by must be a path such as '$year', or an operator");
  }
  return expr::parse_expression(value, scope);
}

View bucket_output(const bson::Options& options) {
  static const bson::Document count = bson::from_json(R"({"count": {"$sum": 1}})");
  return options.document("output").value_or(count);
}

void parse_bucket(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  options.allow({"groupBy", "boundaries", "default", "output"});
  add_sorted_groups(bson::Builder().append(stage).finish(*parsing.scope.arena),
                    std::make_shared<BucketOf>(options, parsing.scope), options, {"_id", 1},
                    parsing.scope, pipeline);
}

void parse_sort_by_count(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  add_sorted_groups(stage.value, parse_group_by(stage.value, parsing.scope), {View(), stage.name},
                    {"count", -1}, parsing.scope, pipeline);
}

}  // namespace sheaf::query
