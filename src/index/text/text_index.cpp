#include <algorithm>

#include "index/bounds_builder.h"
#include "index/index_kind.h"
#include "index/text/postings.h"
#include "index/text/search.h"

namespace sheaf::index {
namespace text {
namespace {

constexpr std::string_view kTextOptions[] = {"weights", "default_language", "language_override",
                                             "textIndexVersion"};

expr::FilterPointer find_text_conjunct(const Demand& demand) {
  const auto found =
      std::ranges::find(demand.conjuncts, expr::Filter::Kind::kText, &expr::Filter::kind);
  return found != demand.conjuncts.end() ? *found : nullptr;
}

Search::Order score_order(const expr::SortOrder* order) {
  if (order == nullptr || order->parts().size() != 1 ||
      order->parts().front().metadata == nullptr) {
    return Search::Order::kRecord;
  }
  const bson::Value score = order->specification().front().value.as_view()["$meta"];
  return score.is_identical_to("textScore")     ? Search::Order::kTextScore
         : score.is_identical_to("searchScore") ? Search::Order::kSearchScore
                                                : Search::Order::kRecord;
}

class TextAccess : public Access {
 public:
  TextAccess(const IndexSpec& index, const TextSpec& spec, const IndexState& state,
             bson::View operand)
      : index_(index), search_{spec, state, TextQuery(operand, spec)} {
    is_blocking = true;
  }

  /// Takes the bounds of the ordinary fields from `demand`. False if a leading one has no equality.
  bool bind(const Demand& demand) {
    BoundsBuilder bounds(demand, search_.state, nullptr);
    std::vector<std::vector<Constraint>> constraints;
    const auto constrain = [&](const KeyField& field) {
      return bounds.constrain(constraints.emplace_back(find_constraints(
          demand.conjuncts, [&](std::string_view path) { return path == field.path.dotted(); })));
    };
    bson::Builder leading;
    for (const KeyField& field : search_.spec.leading) {
      const std::optional<IntervalSet> values = constrain(field);
      if (!values || !values->is_point()) {
        return false;
      }
      search_.leading_key += values->intervals().front().low.key;
      leading.append(field.path.dotted(), values->intervals().front().low.value.get());
    }
    leading_values_ = leading.finish();
    for (const KeyField& field : search_.spec.trailing) {
      search_.trailing_bounds.push_back(constrain(field));
    }
    bounds.report_to(*this);
    seeking.clear();

    search_.order = score_order(demand.order);
    gives_order = search_.order != Search::Order::kRecord;
    search_.needs_search_score = search_.order == Search::Order::kSearchScore ||
                                 (demand.needed != nullptr && demand.needed->search_score);
    return true;
  }

  Probe probe(const storage::Transaction& transaction, size_t budget) const override {
    return search_.probe(transaction, budget);
  }

  std::unique_ptr<Reader> open(bool /*cover*/) const override { return search_.open(); }

  void describe(bson::Builder& stage) const override {
    stage.append("direction", "backward").append("indexBounds", bson::View());
  }

  std::string_view refining_stage() const override { return "TEXT_MATCH"; }

  void describe_refining(bson::Builder& stage) const override {
    stage.append("indexPrefix", leading_values_).append("indexName", index_.name);
    search_.query.describe(stage);
    stage.append("textIndexVersion", index_.document["textIndexVersion"]);
  }

  bool refine(bson::View document, bool may_have_changed) const override {
    return search_.query.confirm(document, may_have_changed);
  }

 private:
  const IndexSpec& index_;
  Search search_;
  bson::Document leading_values_;
};

class TextIndex : public Index {
 public:
  explicit TextIndex(IndexSpec spec) : Index(std::move(spec)), text_(this->spec().document) {}

  void emit_keys(bson::View document, Keys& keys) const override {
    emit_postings(text_, document, keys);
  }

  void offer(const Demand& demand, const IndexState& state, Offers& offers) const override {
    const expr::FilterPointer conjunct = find_text_conjunct(demand);
    if (conjunct == nullptr) {
      return;
    }
    auto access = std::make_shared<TextAccess>(spec(), text_, state, conjunct->operand().as_view());
    if (access->bind(demand)) {
      access->narrowing.push_back(conjunct);
      access->exact.push_back(conjunct);
      offers.accesses.push_back(std::move(access));
    }
  }

  std::string reason_unused(const Demand& demand, const IndexState& /*state*/) const override {
    if (find_text_conjunct(demand) == nullptr) {
      return "a text index serves only $text";
    }
    return fmt::format("the query must give one value for each of {}, which come before the text",
                       field_list(text_.leading));
  }

  std::string key_version() const override { return analyzer_version(); }

 private:
  TextSpec text_;
};

std::unique_ptr<const Index> make_text_index(IndexSpec spec) {
  return std::make_unique<TextIndex>(std::move(spec));
}

}  // namespace
}  // namespace text

const IndexKind kTextKind{.name = "text",
                          .options = text::kTextOptions,
                          .normalize = text::normalize_text_specification,
                          .make = text::make_text_index,
                          .one_per_collection = true};

}  // namespace sheaf::index
