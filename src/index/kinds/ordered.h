#pragma once

#include "index/bounds_builder.h"
#include "index/index_kind.h"
#include "index/key_pattern.h"
#include "index/range_access.h"

namespace sheaf::index {

/// The ordinary index on one field or several: its key is their values, joined in order.
class OrderedIndex : public Index {
 public:
  explicit OrderedIndex(IndexSpec spec);

  void emit_keys(bson::View document, Keys& keys) const override;
  void offer(const Demand& demand, const IndexState& state, Offers& offers) const override;
  std::string reason_unused(const Demand& demand, const IndexState& state) const override;
  std::string key_version() const override;
  bson::Document key_values(bson::View document, std::string_view key) const override;

 protected:
  /// For a field that has a word in place of a direction: what is keyed instead of `value`.
  virtual bson::Value transform(bson::Value value) const { return value; }
  /// Makes bounds on such a field's values into bounds on what `transform` gives, if it can.
  virtual bool transform(Bounds& /*bounds*/) const { return true; }

 private:
  /// Appends the key of one combination to `key`, and returns its tag.
  uint16_t encode(std::span<const bson::Value> values, std::string& key) const;

  /// The search that `constraints`, a list for each field, allow; null if it is of no use.
  /// Adds the predicates that it uses on the first field to `used`.
  std::shared_ptr<RangeAccess> plan(const Demand& demand, const IndexState& state,
                                    std::span<const std::vector<Constraint>> constraints,
                                    std::vector<const expr::Filter*>& used) const;

  std::vector<KeyField> fields_;
};

/// Copies a specification's key pattern, for kinds that have nothing else to normalise.
void copy_key_pattern(bson::View specification, bson::Builder& stored);

}  // namespace sheaf::index
