#pragma once

#include "query/query.h"

/// What the stages share that run pipelines of their own or name other collections.
namespace sheaf::query {

/// The collection that a stage names: by a string, or as `{db, coll}`.
catalog::Name named_collection(bson::Value name, const Parsing& parsing, std::string_view stage);

/// As `named_collection`, for a stage whose `pipeline` may start with `$documents` instead.
catalog::Name source_collection(bson::Value name, bson::View pipeline, const Parsing& parsing,
                                std::string_view stage);

/// A plan for stages whose input is given when it is opened. Throws if they need a collection.
Plan plan_over_input(Pipeline stages, const Execution& execution);

}  // namespace sheaf::query
