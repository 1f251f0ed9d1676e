#include "query/stages/densify.h"

#include <map>

#include "bson/json.h"
#include "bson/options.h"
#include "expr/dates/calendar.h"
#include "expr/number.h"
#include "query/stages/sort.h"
#include "query/stream.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

/// Its input is sorted by the field within each partition.
class DensifyStage : public Stage {
 public:
  enum class Bounds { kFull, kPartition, kExplicit };

  DensifyStage(const bson::Options& options, const bson::Collator* collator)
      : Stage("$densify", options.view()),
        field(expr::Path::strict(options.required_string("field"))),
        collator(collator) {
    for (const auto& [index, path] : options.array("partitionByFields").value_or(View())) {
      partition_by.push_back(expr::Path::strict(path.is_string() ? path.as_string() : ""));
      if (expr::paths_overlap(path.as_string(), field.dotted())) {
        fail(Code{8993000}, "$densify cannot partition by the field that it densifies");
      }
    }
    const bson::Options range(options.required_document("range"), "$densify.range");
    step_ = range.allow({"step", "unit", "bounds"}).required("step");
    if (const auto unit = range.string("unit")) {
      unit_ = expr::parse_time_unit(*unit);
    }
    if (!step_.is_number() || !(step_.to_double() > 0) || (unit_ && !step_.to_exact_integer())) {
      fail(Code{5733401}, "the step of $densify is a positive number, and whole if it has a unit");
    }
    parse_bounds(range.required("bounds"));
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;

  void add_needs(expr::Dependencies& needed) const override {
    needed.paths.push_back(field.dotted());
    for (const expr::Path& path : partition_by) {
      needed.paths.push_back(path.dotted());
    }
  }

  void check_type(Value value) const {
    if (unit_ ? !value.is_date() : !value.is_number()) {
      fail(Code{5733201}, "$densify takes dates with a unit, or numbers without, but found {}",
           bson::to_display(value));
    }
  }

  Value step_from(Value value, Arena& arena) const {
    return unit_ ? Value::date(expr::add_to_date(value.as_date(), *unit_, *step_.to_exact_integer(),
                                                 expr::TimeZone()))
                 : expr::add(value, step_, arena);
  }

  expr::Path field;
  std::vector<expr::Path> partition_by;
  const bson::Collator* collator;
  Bounds bounds = Bounds::kExplicit;
  /// For explicit bounds, of which the upper is excluded.
  Value lower;
  Value upper;

 private:
  void parse_bounds(Value given) {
    if (given.is_identical_to("full")) {
      bounds = Bounds::kFull;
    } else if (given.is_identical_to("partition") && !partition_by.empty()) {
      bounds = Bounds::kPartition;
    } else if (given.is_array() && given.as_view().count() == 2 &&
               bson::compare(given.as_view().at(0), given.as_view().at(1)) <= 0) {
      check_type(lower = given.as_view().at(0));
      check_type(upper = given.as_view().at(1));
      if (!unit_ && (lower.type() != step_.type() || upper.type() != step_.type())) {
        fail(Code{5876900}, "the bounds and the step of $densify must be of the same type");
      }
    } else {
      fail(Code{5733402},
           "the bounds of $densify are 'full', [lower, upper], or 'partition' with "
           "partitionByFields");
    }
  }

  Value step_;
  std::optional<expr::TimeUnit> unit_;
};

class DensifyStream : public Stream {
 public:
  DensifyStream(const DensifyStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), densify_(stage), least_(stage.lower) {
    if (stage.lower.is_present() && stage.partition_by.empty()) {
      series_of(View(), stage.lower);
    }
  }

 private:
  using Bounds = DensifyStage::Bounds;

  struct Series {
    /// The fields of the partition.
    bson::Document fields;
    /// The first step that has no document yet.
    bson::OwnedValue next;
  };

  bool produce(Batch& batch, size_t wanted) override {
    if (input_->next(input_rows_, wanted)) {
      for (const Row& row : input_rows_.rows) {
        fill_before(row.document, batch);
        batch.rows.push_back(row);
      }
      return true;
    }
    for (auto& [key, series] : series_) {
      if (densify_.bounds == Bounds::kExplicit) {
        fill(series, densify_.upper, false, batch);
      } else if (densify_.bounds == Bounds::kFull) {
        fill(series, greatest_.get(), true, batch);
      }
    }
    return false;
  }

  void fill_before(View document, Batch& batch) {
    const Value value = densify_.field.find_without_arrays(document);
    if (value.is_nullish()) {
      return;
    }
    densify_.check_type(value);
    if (least_.get().is_missing()) {
      least_.assign(value);
    }
    greatest_.assign(value);
    Series& series =
        series_of(document, densify_.bounds == Bounds::kPartition ? value : least_.get());
    const bool is_beyond = densify_.upper.is_present() && bson::compare(value, densify_.upper) >= 0;
    fill(series, is_beyond ? densify_.upper : value, false, batch);
    if (bson::equal(series.next.get(), value)) {
      series.next.assign(densify_.step_from(value, batch.arena));
    }
  }

  Series& series_of(View document, Value start) {
    std::string key;
    for (const expr::Path& path : densify_.partition_by) {
      bson::append_key(key, path.find_without_arrays(document), densify_.collator);
    }
    if (densify_.bounds == Bounds::kPartition && !series_.contains(key)) {
      series_.clear();
    }
    const auto [entry, is_new] = series_.try_emplace(std::move(key));
    if (is_new) {
      entry->second.next.assign(start);
      for (const expr::Path& path : densify_.partition_by) {
        Builder fields;
        path.write_with(entry->second.fields, path.find_without_arrays(document), fields);
        entry->second.fields = fields.finish();
      }
    }
    return entry->second;
  }

  void fill(Series& series, Value end, bool includes_end, Batch& batch) {
    Builder document;
    for (Value next = series.next.get();
         includes_end ? bson::compare(next, end) <= 0 : bson::compare(next, end) < 0;
         next = series.next.get()) {
      if (++generated_ > limits::kDensifiedDocuments) {
        fail(Code{5897900}, "$densify may add at most {} documents", limits::kDensifiedDocuments);
      }
      document.clear();
      densify_.field.write_with(series.fields, next, document);
      batch.add_copy({document.view()});
      series.next.assign(densify_.step_from(next, batch.arena));
    }
  }

  const DensifyStage& densify_;
  Batch input_rows_;
  std::map<std::string, Series> series_;
  bson::OwnedValue least_;
  bson::OwnedValue greatest_;
  size_t generated_ = 0;
};

StreamPointer DensifyStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<DensifyStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_densify(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  const auto densify = std::make_shared<DensifyStage>(
      options.allow({"field", "partitionByFields", "range"}), parsing.scope.collator);
  Builder order;
  if (densify->bounds != DensifyStage::Bounds::kFull) {
    for (const expr::Path& path : densify->partition_by) {
      order.append(path.dotted(), 1);
    }
  }
  order.append(densify->field.dotted(), 1);
  pipeline.push_back(std::make_shared<SortStage>(
      expr::SortOrder(order.finish(*parsing.scope.arena), parsing.scope)));
  pipeline.push_back(densify);
}

}  // namespace sheaf::query
