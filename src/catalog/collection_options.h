#pragma once

#include <optional>

#include "bson/options.h"
#include "expr/filter.h"

namespace sheaf::catalog {

/// The options of `create` and `collMod` that are stored with a collection or a view.
inline constexpr std::string_view kCollectionOptionNames[] = {
    "capped",           "size",   "max",      "validator", "validationLevel",
    "validationAction", "viewOn", "pipeline", "collation",
};

/// Checks the options among the fields of `command`, and gives them as they are stored and listed.
bson::Document normalize_collection_options(bson::View command);

/// Stored options, parsed. They borrow from the options and from the arena.
struct CollectionOptions {
  struct Cap {
    uint64_t bytes;
    /// 0 for no limit.
    uint64_t documents;
  };

  struct ViewSource {
    std::string_view collection;
    bson::View pipeline;
  };

  CollectionOptions(bson::View stored, Arena& arena);

  const bson::Collator* collator = nullptr;
  /// Null unless a document that fails it is to be refused.
  expr::FilterPointer validator;
  /// Whether a document that fails the validator already may still be updated.
  bool validates_moderately = false;
  std::optional<Cap> cap;
  std::optional<ViewSource> view;
};

}  // namespace sheaf::catalog
