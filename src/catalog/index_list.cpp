#include "catalog/index_list.h"

#include <algorithm>

#include "base/limits.h"
#include "bson/json.h"
#include "index/kinds.h"

namespace sheaf::catalog {
namespace {

/// Two indexes that agree on these would serve the same queries, so they cannot stand side by side.
constexpr std::string_view kSignature[] = {
    "key", "collation", "unique", "sparse", "partialFilterExpression", "wildcardProjection"};

/// These do not make two indexes different.
constexpr std::string_view kIncidental[] = {"name", "background", "hidden"};

bool same_signature(bson::View one, bson::View other) {
  return std::ranges::all_of(
      kSignature, [&](std::string_view name) { return bson::equal(one[name], other[name]); });
}

bool options_within(bson::View one, bson::View other) {
  for (const auto& [name, value] : one) {
    if (!std::ranges::contains(kIncidental, name) && !bson::equal(value, other[name])) {
      return false;
    }
  }
  return true;
}

/// Says whether `wanted` is `existing` again, and throws if the two cannot both be.
bool is_repeat(bson::View wanted, bson::View existing) {
  const bool same_name = wanted["name"].as_string() == existing["name"].as_string();
  const bool same_options = options_within(wanted, existing) && options_within(existing, wanted);
  if (same_name && same_options) {
    return true;
  }
  const index::IndexKind& kind = index::kind_of(wanted["key"].as_view());
  const bool rivals =
      kind.one_per_collection && &kind == &index::kind_of(existing["key"].as_view());
  const auto refuse = [&](Code code, std::string_view clash) {
    fail(code, "{}. Requested index: {}, existing index: {}", clash, bson::to_display(wanted),
         bson::to_display(existing));
  };
  if (same_signature(wanted, existing)) {
    refuse(Code::kIndexOptionsConflict,
           same_options ? "Index already exists with a different name"
                        : "An equivalent index already exists with different options");
  }
  if (same_name) {
    refuse(Code::kIndexKeySpecsConflict,
           "An existing index has the same name as the requested one");
  }
  if (rivals) {
    refuse(Code::kIndexOptionsConflict,
           fmt::format("A collection can have only one {} index", kind.name));
  }
  return false;
}

/// The index on `_id` always exists, so asking for it under any name asks for nothing.
bool is_id_index(bson::View specification, const Collection& collection) {
  const bson::View key = specification["key"].as_view();
  if (key.count() != 1 || !key["_id"].is_number()) {
    return false;
  }
  for (const std::string_view option :
       {"unique", "sparse", "hidden", "partialFilterExpression", "expireAfterSeconds"}) {
    if (specification.contains(option)) {
      fail(Code::kInvalidIndexSpecificationOption, "the _id index takes no option '{}'", option);
    }
  }
  if (key["_id"].to_double() < 0 ||
      !bson::equal(specification["collation"], collection.definition().options["collation"])) {
    fail(Code::kBadValue, "the _id index is ascending, and has the collation of its collection");
  }
  return true;
}

}  // namespace

std::vector<bson::Document> missing_indexes(const Collection& collection,
                                            std::span<const bson::View> specifications) {
  std::vector<bson::View> present;
  for (const CollectionIndex& index : collection.indexes()) {
    present.push_back(index.spec().document);
  }
  std::vector<bson::Document> missing;
  for (const bson::View specification : specifications) {
    bson::Document wanted =
        index::normalize_specification(specification, collection.options().collator);
    if (!is_id_index(wanted, collection) &&
        std::ranges::none_of(present, [&](bson::View other) { return is_repeat(wanted, other); })) {
      present.push_back(missing.emplace_back(std::move(wanted)));
    }
    if (present.size() > limits::kIndexesPerCollection) {
      fail(Code::kCannotCreateIndex, "a collection can have at most {} indexes",
           limits::kIndexesPerCollection);
    }
  }
  return missing;
}

bson::Document with_stated_collation(bson::View listed) {
  bson::Builder stated;
  stated.append_all(listed);
  if (!listed.contains("collation")) {
    stated.open_document("collation").append("locale", "simple").close();
  }
  return stated.finish();
}

std::vector<const CollectionIndex*> select_indexes(const Collection& collection,
                                                   bson::Value name_or_key) {
  std::vector<const CollectionIndex*> selected;
  for (const CollectionIndex& index : collection.indexes()) {
    if (index.is_ready() &&
        bson::equal(name_or_key, index.spec().document[name_or_key.is_string() ? "name" : "key"])) {
      selected.push_back(&index);
    }
  }
  return selected;
}

}  // namespace sheaf::catalog
