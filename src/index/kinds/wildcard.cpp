// A wildcard index has a key for every leaf of a document: its path, then its value, between the
// values of any ordinary fields. Positions in arrays are no part of the path. A document with no
// leaf in reach has no key, unless the index is compound: then path and value are both MinKey.

#include <algorithm>

#include "bson/options.h"
#include "index/kinds/ordered.h"

namespace sheaf::index {
namespace {

using bson::Value;

constexpr std::string_view kWildcardOptions[] = {"wildcardProjection"};
/// Each numeral in a path doubles the paths under which its values may be keyed.
constexpr size_t kMostNumerals = 8;

bool is_wildcard(const KeyField& field) {
  return field.path.steps().back().name == "$**";
}

/// The paths that a wildcard field reaches.
class Reach {
 public:
  Reach(const KeyField& field, bson::View projection) {
    if (field.path.size() > 1) {
      const std::string& dotted = field.path.dotted();
      included_.push_back(dotted.substr(0, dotted.rfind('.')));
      return;
    }
    read(projection, "");
    const bool keeps_id = std::erase(included_, "_id") > 0;
    std::erase(excluded_, "_id");
    if (!included_.empty() && !excluded_.empty()) {
      fail(Code{31254}, "a wildcardProjection cannot both include and exclude fields");
    }
    if (!keeps_id) {
      excluded_.emplace_back("_id");
    } else if (excluded_.empty()) {
      included_.emplace_back("_id");
    }
  }

  /// Whether a leaf at `path` is keyed.
  bool has(std::string_view path) const {
    return !any_above(excluded_, path) && (included_.empty() || any_above(included_, path));
  }

  /// Whether a leaf at or below `path` can be.
  bool has_any_below(std::string_view path) const {
    return has(path) || any_below(included_, path);
  }

  /// Whether all leaves at or below `path` are.
  bool has_all_below(std::string_view path) const {
    return has(path) && !any_below(excluded_, path);
  }

 private:
  static bool any_above(const std::vector<std::string>& paths, std::string_view path) {
    return std::ranges::any_of(paths, [&](auto& one) { return expr::path_starts_with(path, one); });
  }

  static bool any_below(const std::vector<std::string>& paths, std::string_view path) {
    return std::ranges::any_of(paths, [&](auto& one) { return expr::path_starts_with(one, path); });
  }

  void read(bson::View projection, const std::string& prefix) {
    for (const auto& [name, value] : projection) {
      const std::string path = expr::Path::strict(prefix + std::string(name)).dotted();
      if (value.is_document() && !value.as_view().empty()) {
        read(value.as_view(), path + ".");
      } else if (value.is_number() || value.is_bool()) {
        (value.is_truthy() ? included_ : excluded_).push_back(path);
      } else {
        fail(Code::kFailedToParse, "a wildcardProjection takes 1 or 0 for '{}'", path);
      }
    }
  }

  std::vector<std::string> included_;
  std::vector<std::string> excluded_;
};

/// The paths under which values at `path` may be keyed: each numeral may be a position or a name.
std::vector<std::string> keyed_paths(const expr::Path& path) {
  std::vector<std::string> paths{path.steps().front().name};
  for (const expr::Path::Step& step : path.steps().subspan(1)) {
    const size_t count = paths.size();
    for (size_t index = 0; index < count; ++index) {
      if (step.position && count <= size_t{1} << kMostNumerals) {
        paths.push_back(paths[index]);
      }
      paths[index].append(".").append(step.name);
    }
  }
  return paths;
}

/// Whether `values` include a subdocument that has fields, and is therefore no leaf.
bool includes_subdocuments(const IntervalSet& values) {
  const IntervalSet subdocuments(Interval{{bson::View(), true}, {Value::array({}), false}});
  return !values.intersected_with(subdocuments).intervals().empty();
}

/// A search of one path, whose key pattern names that path as MongoDB's explain does.
class WildcardAccess : public RangeAccess {
 public:
  struct Names {
    KeyField path;
    KeyField value;
    bson::Document pattern;
  };

  WildcardAccess(const IndexState& state, std::vector<Column> columns, bool multikey,
                 std::unique_ptr<Names> names)
      : RangeAccess(state, std::move(columns), {multikey, false}), names_(std::move(names)) {}

  std::optional<bson::View> key_pattern() const override { return names_->pattern; }

 private:
  std::unique_ptr<Names> names_;
};

class WildcardIndex : public Index {
 public:
  explicit WildcardIndex(IndexSpec spec)
      : Index(std::move(spec)),
        fields_(parse_key_pattern(this->spec().key)),
        wildcard_(std::ranges::find_if(fields_, is_wildcard) - fields_.begin()),
        reach_(fields_[wildcard_], bson::Options(this->spec().document, "index")
                                       .document("wildcardProjection")
                                       .value_or(bson::View())) {}

  void emit_keys(bson::View document, Keys& keys) const override {
    Walk walk{keys, ordinary_key(std::span(fields_).first(wildcard_), document, keys),
              ordinary_key(std::span(fields_).subspan(wildcard_ + 1), document, keys)};
    add_fields(document, walk);
    if (keys.keys().empty() && fields_.size() > 1) {
      add_key(Value::min_key(), Value::min_key(), walk);
    }
  }

  void offer(const Demand& demand, const IndexState& state, Offers& offers) const override {
    if (!demand.min.empty() || !demand.max.empty()) {
      fail(Code{51174}, "min() and max() cannot use a wildcard index");
    }
    std::vector<std::string> paths;
    for (const Constraint& constraint :
         find_constraints(demand.conjuncts, [&](auto path) { return reach_.has(path); })) {
      if (!std::ranges::contains(paths, constraint.path)) {
        paths.push_back(constraint.path);
        offer_path(demand, state, constraint.path, offers);
      }
    }
    if (offers.accesses.empty() && wildcard_ > 0) {
      offer_path(demand, state, "", offers);
    }
  }

  std::string reason_unused(const Demand& demand, const IndexState& /*state*/) const override {
    const std::vector<Constraint> reached =
        find_constraints(demand.conjuncts, [&](auto path) { return reach_.has(path); });
    if (wildcard_ > 0) {
      return fmt::format("the query does not narrow `{}`, which comes first in `{}`",
                         fields_.front().path.dotted(), field_list(fields_));
    }
    if (reached.empty()) {
      return fmt::format("the query has no condition on a path that `{}` reaches",
                         fields_.front().path.dotted());
    }
    return fmt::format(
        "it has keys only for single values that are present, which cannot narrow this condition "
        "on `{}`",
        reached.front().path);
  }

  std::string key_version() const override {
    return spec().collator != nullptr ? expr::collation_version() : "";
  }

 private:
  struct Walk {
    Keys& keys;
    std::string prefix;
    std::string suffix;
    std::string path = {};
  };

  std::string ordinary_key(std::span<const KeyField> fields, bson::View document,
                           Keys& keys) const {
    std::string key;
    if (fields.empty()) {
      return key;
    }
    for_each_combination(fields, document, keys, [&](std::span<const Value> values) {
      if (!keys.array_paths().empty()) {
        fail(Code{7246301},
             "the ordinary field '{}' of a compound wildcard index cannot be an array",
             keys.array_paths().front());
      }
      for (size_t position = 0; position < fields.size(); ++position) {
        bson::append_key(key, values[position].is_missing() ? Value::null() : values[position],
                         spec().collator, fields[position].direction);
      }
    });
    return key;
  }

  void add_key(Value path, Value value, Walk& walk) const {
    std::string& key = walk.keys.scratch.assign(walk.prefix);
    bson::append_key(key, path);
    bson::append_key(key, value, spec().collator, fields_[wildcard_].direction);
    walk.keys.add(key.append(walk.suffix), Keys::kFetchTag);
  }

  void add_leaf(Value value, Walk& walk) const {
    if (reach_.has(walk.path)) {
      add_key(walk.path, value, walk);
    }
  }

  void add_fields(bson::View document, Walk& walk) const {
    const size_t outer = walk.path.size();
    for (const auto& [name, value] : document) {
      walk.path.append(name);
      // No query can name a field that has a dot in its own name.
      if (!name.contains('.') && reach_.has_any_below(walk.path)) {
        add_value(value, walk);
      }
      walk.path.resize(outer);
    }
  }

  void add_value(Value value, Walk& walk) const {
    if (value.is_array()) {
      walk.keys.note_array(walk.path);
      if (value.as_view().empty()) {
        add_leaf(Value::undefined(), walk);
      }
      for (const bson::Field item : value.as_view()) {
        // An inner array is a value, and a path with a numeral can also reach into it.
        if (item.value.is_array()) {
          add_leaf(item.value, walk);
        }
        add_value(item.value, walk);
      }
    } else if (value.is_document() && !value.as_view().empty()) {
      walk.path.push_back('.');
      add_fields(value.as_view(), walk);
      walk.path.pop_back();
    } else {
      add_leaf(value, walk);
    }
  }

  /// Whether bounds on the values at a path can be searched. Absent fields have no key, and a
  /// subdocument has only those of its leaves.
  bool can_search(const Constraint& constraint, Bounds& bounds) const {
    const bool asks_presence = constraint.predicate->kind() == expr::Filter::Kind::kExists;
    const bool has_documents = includes_subdocuments(bounds.values);
    if (!asks_presence && bounds.values.contains(Value::null())) {
      return false;
    }
    if (has_documents &&
        (bounds.values.has_only_points() || !reach_.has_all_below(constraint.path))) {
      return false;
    }
    bounds.exact &= !has_documents;
    return true;
  }

  static IntervalSet path_bounds(std::span<const std::string> paths, bool includes_subtree) {
    std::vector<Interval> intervals;
    for (const std::string& path : paths) {
      intervals.push_back(Interval::point(path));
      if (includes_subtree) {
        intervals.push_back({{path + ".", false}, {path + "/", false}});
      }
    }
    return IntervalSet(std::move(intervals));
  }

  /// Adds the columns of path and value. Returns false if the query cannot narrow them.
  bool add_wildcard_columns(std::span<const Constraint> constraints, const IndexState& state,
                            BoundsBuilder& builder, WildcardAccess::Names& names,
                            std::vector<RangeAccess::Column>& columns) const {
    const std::string& path = names.value.path.dotted();
    std::vector<std::string> paths = keyed_paths(names.value.path);
    const bool arrays =
        std::ranges::any_of(paths, [&](auto& one) { return meets_array(state, one); });
    if (!arrays) {
      paths = {path};
    }
    if (paths.size() > size_t{1} << kMostNumerals ||
        !std::ranges::all_of(paths, [&](auto& one) { return reach_.has(one); })) {
      return false;
    }
    // The catalog knows arrays by their keyed paths, so with numerals one predicate must do.
    std::optional<IntervalSet> values =
        builder.constrain(constraints.first(paths.size() > 1 ? 1 : constraints.size()),
                          [&](const Constraint& constraint, Bounds& bounds) {
                            bounds.exact &= !arrays;
                            return can_search(constraint, bounds);
                          });
    if (!values) {
      return false;
    }
    const bool includes_subtree = includes_subdocuments(*values);
    columns.push_back({&names.path, path_bounds(paths, includes_subtree)});
    columns.push_back({&names.value, includes_subtree ? std::nullopt : values, !arrays});
    return true;
  }

  /// Offers a search of `path`, or if that is empty of the leading ordinary fields alone.
  void offer_path(const Demand& demand, const IndexState& state, const std::string& path,
                  Offers& offers) const {
    auto names = std::make_unique<WildcardAccess::Names>(WildcardAccess::Names{
        {expr::Path("$_path")},
        {path.empty() ? fields_[wildcard_].path : expr::Path(path), fields_[wildcard_].direction}});
    BoundsBuilder builder(demand, state, spec().collator);
    std::vector<std::vector<Constraint>> constraints;
    std::vector<RangeAccess::Column> columns;
    for (const KeyField& field : fields_) {
      const std::string& name = is_wildcard(field) ? path : field.path.dotted();
      constraints.push_back(
          find_constraints(demand.conjuncts, [&](auto one) { return one == name; }));
      if (!is_wildcard(field)) {
        columns.push_back({&field, builder.constrain(constraints.back()), true});
      } else if (path.empty()) {
        builder.constrain({});
        columns.insert(columns.end(), {{&names->path}, {&names->value}});
      } else if (!add_wildcard_columns(constraints.back(), state, builder, *names, columns)) {
        return;
      }
    }
    if (!columns.front().values && !demand.hinted) {
      return;
    }
    bson::Builder pattern;
    for (const RangeAccess::Column& column : columns) {
      pattern.append(column.field->path.dotted(), static_cast<int32_t>(column.field->direction));
    }
    names->pattern = pattern.finish();
    const std::optional<IntervalSet>& paths = columns[wildcard_].values;
    const bool multikey = !paths || !paths->is_point() || meets_array(state, path);
    auto access =
        std::make_shared<WildcardAccess>(state, std::move(columns), multikey, std::move(names));
    builder.report_to(*access);
    if (demand.order != nullptr && bson::same_collation(spec().collator, demand.collator)) {
      access->try_order(*demand.order);
    }
    offers.accesses.push_back(std::move(access));
  }

  std::vector<KeyField> fields_;
  size_t wildcard_;
  Reach reach_;
};

void normalize_wildcard(bson::View specification, bson::Builder& stored) {
  const bson::Options options(specification, "index");
  const std::vector<KeyField> fields = parse_key_pattern(options.required_document("key"));
  const std::optional<bson::View> projection = options.document("wildcardProjection");
  const KeyField& wildcard = *std::ranges::find_if(fields, is_wildcard);
  if (std::ranges::count_if(fields, is_wildcard) > 1) {
    fail(Code{7246201}, "an index can have only one wildcard field");
  }
  if (options.flag("sparse")) {
    fail(Code::kCannotCreateIndex, "a wildcard index is always sparse, and takes no such option");
  }
  if (projection && (wildcard.path.size() > 1 || projection->empty())) {
    fail(Code::kFailedToParse, "a wildcardProjection needs the key \"$**\" and at least one field");
  }
  const Reach reach(wildcard, projection.value_or(bson::View()));
  for (const KeyField& field : fields) {
    if (!is_wildcard(field) &&
        (reach.has_any_below(field.path.dotted()) || (!projection && wildcard.path.size() == 1))) {
      fail(Code::kCannotCreateIndex,
           "the wildcard also reaches '{}'; leave that field out with a wildcardProjection",
           field.path.dotted());
    }
  }
  copy_key_pattern(specification, stored);
  stored.append("wildcardProjection", projection ? Value(*projection) : Value());
}

std::unique_ptr<const Index> make_wildcard(IndexSpec spec) {
  return std::make_unique<WildcardIndex>(std::move(spec));
}

}  // namespace

const IndexKind kWildcardKind{.name = "wildcard",
                              .options = kWildcardOptions,
                              .normalize = normalize_wildcard,
                              .make = make_wildcard,
                              .supports_collation = true};

}  // namespace sheaf::index
