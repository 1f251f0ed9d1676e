#pragma once

#include <string>
#include <vector>

#include "index/access.h"
#include "index/bounds.h"

namespace sheaf::index {

/// One predicate on one path that every result must satisfy.
struct Constraint {
  /// An `$elemMatch` around the predicate.
  struct Enclosure {
    const expr::Filter* filter;
    size_t path_length;
  };

  std::string path;
  const expr::Filter* predicate;
  /// The conjunct of the query that is, or holds, the predicate.
  expr::FilterPointer conjunct;
  std::vector<Enclosure> enclosures;
  /// It comes from `$expr`, and holds only where the path meets no array.
  bool forbids_arrays = false;
};

/// The constraints in `conjuncts` whose paths `wanted` accepts, equalities first.
std::vector<Constraint> find_constraints(std::span<const expr::FilterPointer> conjuncts,
                                         FunctionRef<bool(std::string_view)> wanted);

/// Whether some document has had an array at `path` or on the way to it.
bool meets_array(const IndexState& state, std::string_view path);

/// Chooses bounds for an index's fields, one field after another. It alone decides when two
/// predicates may narrow the same key.
///
/// They may if one key must satisfy both. With arrays that is rare: `{a: [1, 9]}` matches
/// `{a: {$gt: 5, $lt: 3}}` through two keys. So where their paths pass through the same array, both
/// must be inside one `$elemMatch` that reaches at least that far.
class BoundsBuilder {
 public:
  /// Lets an index kind change the bounds of a constraint, or refuse them by returning false.
  using Adapter = FunctionRef<bool(const Constraint&, Bounds&)>;

  BoundsBuilder(const Demand& demand, const IndexState& state, const bson::Collator* collator);

  /// The bounds of the next field, or nothing if no constraint can narrow it.
  std::optional<IntervalSet> constrain(std::span<const Constraint> constraints, Adapter adapt);
  std::optional<IntervalSet> constrain(std::span<const Constraint> constraints);

  /// Whether a chosen constraint rules out documents that lack its field.
  bool requires_presence() const { return requires_presence_; }
  bool has_chosen(const Constraint& constraint) const;

  /// Tells `access` which conjuncts its bounds stand for.
  void report_to(Access& access);

 private:
  std::optional<Bounds> bounds_for(const Constraint& constraint) const;
  bool is_compatible(const Constraint& candidate) const;

  const IndexState& state_;
  KeyTraits traits_;
  std::vector<const Constraint*> chosen_;
  std::vector<expr::FilterPointer> exact_;
  /// How many of `chosen_` belong to the leading points and the first field after them.
  std::optional<size_t> seeking_count_;
  bool requires_presence_ = false;
};

}  // namespace sheaf::index
