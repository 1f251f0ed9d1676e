#include <cmath>

#include "bson/key.h"
#include "query/sorted_rows.h"
#include "query/stages/bucket.h"
#include "query/stages/bucket_parts.h"
#include "query/stages/granularity.h"
#include "query/stages/group_table.h"
#include "query/stages/keep_fields.h"

namespace sheaf::query {
namespace {

using bson::Value;

class BucketAutoStage : public Stage {
 public:
  BucketAutoStage(const bson::Options& options, const expr::Scope& scope)
      : Stage("$bucketAuto", options.view()),
        group_by(parse_group_by(options.required("groupBy"), scope)),
        fields(parse_group_fields(bucket_output(options), scope)),
        buckets(options.required("buckets").to_exact_integer().value_or(0)),
        collator(scope.collator) {
    if (buckets <= 0 || buckets > INT32_MAX) {
      fail(Code{40243}, "the buckets of $bucketAuto must be a positive 32-bit integer");
    }
    if (const auto series = options.string("granularity")) {
      granularity.emplace(*series);
    }
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;

  void add_needs(expr::Dependencies& needed) const override {
    forget_fields(needed);
    for (const GroupField& field : fields) {
      field.accumulator->add_dependencies(needed);
    }
    group_by->add_dependencies(needed);
  }

  double estimate_rows(double input_rows) const override {
    return std::min(input_rows, static_cast<double>(buckets));
  }

  expr::ExpressionPointer group_by;
  std::vector<GroupField> fields;
  int64_t buckets;
  const bson::Collator* collator;
  std::optional<Granularity> granularity;
};

class BucketAutoStream : public Stream {
 public:
  BucketAutoStream(const BucketAutoStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)),
        auto_(stage),
        evaluator_(execution),
        sorted_(*this),
        buckets_left_(stage.buckets) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (input_) {
      sort_input();
    }
    while (has_row_ && !batch.is_full(wanted)) {
      batch.rows.push_back({fill_bucket(batch.arena)});
    }
    return has_row_;
  }

  /// Each sorted row is `{value, document}`.
  void sort_input() {
    expr::Dependencies needed;
    auto_.add_needs(needed);
    const FieldSet fields(needed);
    bson::Builder kept;
    bson::Builder pair;
    std::exchange(input_, nullptr)->for_each_row([&](const Row& row) {
      expr::Context& context = evaluator_.begin(row);
      const Value found = auto_.group_by->evaluate(row.document, context);
      const Value value = found.is_present() ? found : Value::null();
      if (auto_.granularity && !(value.is_number() && value.to_double() >= 0)) {
        auto_.granularity->above(value, *context.arena);
      }
      pair.clear();
      pair.append("value", value).append("document", fields.keep(row.document, kept));
      sorted_.add(bson::key_of(value, auto_.collator), {pair.view(), row.id, row.metadata});
    });
    has_row_ = sorted_.next();
  }

  Value value() const { return sorted_.row().document["value"]; }
  bool precedes(Value left, Value right) const { return bson::Less{auto_.collator}(left, right); }

  bson::View fill_bucket(Arena& arena) {
    const auto& granularity = auto_.granularity;
    if (lower_.get().is_missing()) {
      lower_.assign(granularity ? granularity->below(value(), arena) : value());
    }
    GroupTable bucket(auto_.fields);
    bucket.add(GroupKey(""), Value::null(), evaluator_.begin());
    bson::OwnedValue last;
    const auto take_while = [&](auto condition) {
      for (; has_row_ && condition(); has_row_ = sorted_.next()) {
        execution_.interrupt().check();
        const Row row = sorted_.row();
        last.assign(value());
        bucket.accumulate(0, row.document["document"].as_view(), evaluator_.begin(row));
      }
    };
    const double share = static_cast<double>(sorted_.size()) / static_cast<double>(auto_.buckets);
    int64_t room = --buckets_left_ == 0 ? INT64_MAX : std::max<int64_t>(std::llround(share), 1);
    take_while([&] { return room-- > 0; });
    Value upper;
    if (granularity) {
      upper = granularity->above(last.get().copy_to(arena), arena);
      take_while([&] { return precedes(value(), upper) || !precedes(last.get(), value()); });
      upper = has_row_ && !upper.is_truthy() ? granularity->below(value(), arena) : upper;
    } else {
      take_while([&] { return !precedes(last.get(), value()); });
      upper = has_row_ ? value() : last.get();
    }
    bson::Builder fields;
    bucket.write(0, evaluator_.begin(), fields);
    bson::Builder result;
    expr::Path("_id").write_with(fields.view(),
                                 bson::document({{"min", lower_.get()}, {"max", upper}}), result);
    lower_.assign(upper);
    return result.finish(arena);
  }

  const BucketAutoStage& auto_;
  Evaluator evaluator_;
  SortedRows sorted_;
  bool has_row_ = false;
  int64_t buckets_left_;
  bson::OwnedValue lower_;
};

StreamPointer BucketAutoStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<BucketAutoStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_bucket_auto(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  options.allow({"groupBy", "buckets", "output", "granularity"});
  pipeline.push_back(std::make_shared<BucketAutoStage>(options, parsing.scope));
}

}  // namespace sheaf::query
