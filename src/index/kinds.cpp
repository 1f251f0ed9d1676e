#include "index/kinds.h"

#include <algorithm>

#include "base/limits.h"
#include "bson/json.h"
#include "bson/options.h"

namespace sheaf::index {
namespace {

using bson::Value;
using Kind = expr::Filter::Kind;

constexpr const IndexKind* kNamedKinds[] = {
    &kHashedKind, &kTextKind,  &kNgramKind,      &kMinMaxKind,
    &kSetKind,    &kBloomKind, &kTokenBloomKind, &kNgramBloomKind,
};

constexpr std::string_view kGeospatialWords[] = {"2d", "2dsphere", "geoHaystack"};

constexpr Kind kPartialFilterKinds[] = {
    Kind::kTrue,           Kind::kAnd,    Kind::kOr,          Kind::kEqual,
    Kind::kLess,           Kind::kIn,     Kind::kLessOrEqual, Kind::kGreater,
    Kind::kGreaterOrEqual, Kind::kExists, Kind::kType,
};

const IndexKind& kind_named(std::string_view word) {
  if (std::ranges::contains(kGeospatialWords, word)) {
    fail(Code::kNotImplemented, "Sheaf has no geospatial indexes, such as '{}'", word);
  }
  for (const IndexKind* kind : kNamedKinds) {
    if (kind->name == word) {
      return *kind;
    }
  }
  fail(Code::kCannotCreateIndex, "Unknown index plugin '{}'", word);
}

/// Says whether the path ends in the wildcard.
bool check_key_path(std::string_view name) {
  const expr::Path path(name);
  const bool wildcard = !name.empty() && path.steps().back().name == "$**";
  for (const expr::Path::Step& step : path.steps().first(path.size() - (wildcard ? 1 : 0))) {
    const bool reference = &step != path.steps().data() &&
                           (step.name == "$id" || step.name == "$ref" || step.name == "$db");
    if (step.name.empty() || (step.name.starts_with('$') && !reference)) {
      fail(Code::kCannotCreateIndex,
           "cannot index '{}': no part of a path may be empty or start with '$'", name);
    }
  }
  if (name.empty()) {
    fail(Code::kCannotCreateIndex, "an index key cannot be an empty field");
  }
  return wildcard;
}

void check_partial_filter(const expr::Filter& filter) {
  if (!std::ranges::contains(kPartialFilterKinds, filter.kind())) {
    fail(Code::kCannotCreateIndex,
         "a partialFilterExpression may use only equality, $gt, $gte, $lt, $lte, $in, $type, "
         "$exists: true, $and and $or");
  }
  for (const expr::FilterPointer& child : filter.children()) {
    check_partial_filter(*child);
  }
}

void check_abilities(const IndexKind& kind, const bson::Options& options) {
  const auto refuse_unless = [&](bool supported, std::string_view option) {
    if (!supported) {
      fail(Code::kCannotCreateIndex, "a {} index does not support the option '{}'", kind.name,
           option);
    }
  };
  refuse_unless(kind.supports_unique || !options.flag("unique"), "unique");
  if (options["expireAfterSeconds"].is_present()) {
    refuse_unless(kind.supports_expiry, "expireAfterSeconds");
    check_expiry(options["expireAfterSeconds"], Code::kCannotCreateIndex);
    if (options.required_document("key").count() > 1) {
      fail(Code::kCannotCreateIndex, "a TTL index has one field; a compound index cannot expire");
    }
  }
  if (options.flag("sparse") && options.has("partialFilterExpression")) {
    fail(Code::kCannotCreateIndex, "an index cannot be both sparse and partial");
  }
  if (const auto collation = options.document("collation")) {
    refuse_unless(kind.supports_collation || expr::find_collator(*collation) == nullptr,
                  "collation");
  }
}

void check_option_names(const IndexKind& kind, const bson::Options& options) {
  try {
    // `background` and `dropDups` have had no effect in MongoDB for years, and old tools send `ns`.
    options.allow({"key", "name", "v", "ns", "unique", "sparse", "hidden", "background", "dropDups",
                   "expireAfterSeconds", "partialFilterExpression", "collation"},
                  kind.options);
  } catch (const Error& error) {
    fail(Code::kInvalidIndexSpecificationOption, "{}", error.what());
  }
}

}  // namespace

const IndexKind& kind_of(bson::View key) {
  if (key.empty() || key.count() > limits::kFieldsPerIndex) {
    fail(Code::kCannotCreateIndex, "an index has from 1 to {} fields", limits::kFieldsPerIndex);
  }
  const IndexKind* named = nullptr;
  bool wildcard = false;
  for (const auto& [name, value] : key) {
    const bool is_wildcard = check_key_path(name);
    wildcard |= is_wildcard;
    if (value.is_string()) {
      const IndexKind* kind = &kind_named(value.as_string());
      if ((named != nullptr && named != kind) || (is_wildcard && kind != &kTextKind)) {
        fail(Code::kCannotCreateIndex, "{} mixes two kinds of index", bson::to_display(key));
      }
      named = kind;
    } else if (!value.is_number() || value.is_nan() || !value.is_truthy()) {
      fail(Code::kCannotCreateIndex,
           "the index key '{}' takes 1, -1 or the name of a kind of index, not {}", name,
           bson::to_display(value));
    }
  }
  if (wildcard && named != nullptr && named != &kTextKind) {
    fail(Code::kCannotCreateIndex, "{} mixes two kinds of index", bson::to_display(key));
  }
  return named != nullptr ? *named : wildcard ? kWildcardKind : kOrderedKind;
}

void check_expiry(Value seconds, Code code) {
  if (!seconds.is_number() || !(seconds.to_double() >= 0 && seconds.to_double() <= INT32_MAX)) {
    fail(code, "expireAfterSeconds must be a number from 0 to {}, not {}", INT32_MAX,
         bson::to_display(seconds));
  }
}

bson::Document normalize_specification(bson::View specification,
                                       const bson::Collator* collection_collator) {
  const bson::Options options(specification, "index");
  if (!options.has("key") || !options.has("name")) {
    fail(Code::kFailedToParse, "an index specification needs a 'key' and a 'name'");
  }
  const IndexKind& kind = kind_of(options.required_document("key"));
  const std::string_view name = options.required_string("name");
  if (name.empty() || name == "*" || name.contains('\0')) {
    fail(name == "*" ? Code::kBadValue : Code::kCannotCreateIndex, "'{}' is no name for an index",
         name);
  }
  if (options.integer("v").value_or(2) != 2) {
    fail(Code::kCannotCreateIndex, "every index has version 2; leave out 'v'");
  }
  check_option_names(kind, options);
  check_abilities(kind, options);

  bson::Builder own;
  kind.normalize(specification, own);
  bson::Builder stored;
  stored.append("v", 2).append("key", own.view()["key"]).append("name", name);
  for (const std::string_view flag : {"background", "unique", "sparse", "hidden"}) {
    stored.append(flag, options.flag(flag) ? Value(true) : Value());
  }
  if (const std::optional<int64_t> seconds = options.integer("expireAfterSeconds")) {
    stored.append("expireAfterSeconds", Value::integer(*seconds));
  }
  if (const std::optional<bson::View> filter = options.document("partialFilterExpression")) {
    Arena arena;
    check_partial_filter(*expr::parse_filter(*filter, {.arena = &arena}));
    stored.append("partialFilterExpression", *filter);
  }
  const std::optional<bson::View> collation = options.document("collation");
  const bson::Collator* collator =
      collation ? expr::find_collator(*collation) : collection_collator;
  if (collator != nullptr && kind.supports_collation) {
    stored.append("collation", collator->specification());
  }
  for (const bson::Field field : own.view()) {
    stored.append(field.name, field.name != "key" ? field.value : Value());
  }
  return stored.finish();
}

std::unique_ptr<const Index> make_index(bson::View stored, Arena& arena) {
  const bson::Options options(stored, "index");
  IndexSpec spec{
      .document = stored,
      .name = options.required_string("name"),
      .key = options.required_document("key"),
      .unique = options.flag("unique"),
      .sparse = options.flag("sparse"),
      .hidden = options.flag("hidden"),
      .expire_after_seconds = options.integer("expireAfterSeconds"),
      .collator = expr::find_collator(options.document("collation").value_or(bson::View())),
  };
  if (const std::optional<bson::View> filter = options.document("partialFilterExpression")) {
    spec.partial_filter = expr::parse_filter(*filter, {.arena = &arena, .collator = spec.collator});
  }
  const IndexKind& kind = kind_of(spec.key);
  return kind.make(std::move(spec));
}

std::string default_index_name(bson::View key) {
  std::string name;
  for (const auto& [path, value] : key) {
    name.append(name.empty() ? "" : "_").append(path).append("_");
    name.append(value.is_string()   ? std::string(value.as_string())
                : value.is_number() ? fmt::format("{}", value.to_double())
                                    : "");
  }
  return name;
}

std::span<const IndexKind* const> named_kinds() {
  return kNamedKinds;
}

std::vector<std::string_view> index_kind_names() {
  std::vector<std::string_view> names{kOrderedKind.name, kWildcardKind.name};
  for (const IndexKind* kind : kNamedKinds) {
    names.push_back(kind->name);
  }
  return names;
}

}  // namespace sheaf::index
