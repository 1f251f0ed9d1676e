// A `$group` with a constant `_id` whose fields only count, which is how drivers send
// `countDocuments`, gives what a count gives, and a count can come from an index's posting lengths.
// Any other accumulator has to see the rows.

#include "query/rewrite/rewrites.h"
#include "query/stages/count.h"
#include "query/stages/group.h"

namespace sheaf::query {

void count_without_grouping(Pipeline& pipeline) {
  for (StagePointer& stage : pipeline) {
    const auto* group = as<GroupStage>(stage);
    const std::optional<bson::Value> id = group != nullptr ? group->key().constant() : std::nullopt;
    if (!id || id->is_missing()) {
      continue;
    }
    std::vector<std::string_view> names;
    for (const GroupField& field : group->fields()) {
      if (field.accumulator->is_count()) {
        names.push_back(field.name);
      }
    }
    if (names.size() == group->fields().size()) {
      stage = std::make_shared<CountStage>(bson::Field{group->name(), group->specification()}, *id,
                                           std::move(names));
    }
  }
}

}  // namespace sheaf::query
