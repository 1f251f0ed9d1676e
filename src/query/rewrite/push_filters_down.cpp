// Moves each condition of a `$match` ahead of the stages that leave its fields alone. It then drops
// the same rows, only sooner. It never passes a limit, which would then pick other rows, and a
// condition that reads the whole document or `$rand` stays where it is.

#include <algorithm>

#include "query/rewrite/rewrites.h"
#include "query/stages/match.h"

namespace sheaf::query {
namespace {

/// Where in `earlier` a condition that follows all of them may run instead.
size_t earliest_place(const expr::Filter& condition, const Pipeline& earlier) {
  expr::Dependencies read;
  condition.add_dependencies(read);
  size_t place = earlier.size();
  if (read.whole_document || read.is_volatile || read.paths.empty()) {
    return place;
  }
  // It passes other filters only on its way past something else, so that they keep their order.
  for (size_t position = place; position > 0; --position) {
    const StagePointer& stage = earlier[position - 1];
    if (as<MatchStage>(stage) != nullptr) {
      continue;
    }
    if (!std::ranges::all_of(read.paths,
                             [&](auto& path) { return stage->lets_filter_pass(path); })) {
      break;
    }
    place = position - 1;
  }
  return place;
}

}  // namespace

void push_filters_down(Pipeline& pipeline) {
  for (size_t position = 1; position < pipeline.size(); ++position) {
    const auto* match = as<MatchStage>(pipeline[position]);
    if (match == nullptr) {
      continue;
    }
    const std::vector<expr::FilterPointer> conditions = expr::conjuncts(match->filter());
    const Pipeline later(pipeline.begin() + static_cast<ptrdiff_t>(position) + 1, pipeline.end());
    pipeline.resize(position);
    for (const expr::FilterPointer& condition : conditions) {
      const auto place = static_cast<ptrdiff_t>(earliest_place(*condition, pipeline));
      pipeline.insert(pipeline.begin() + place, std::make_shared<MatchStage>(condition));
    }
    position = pipeline.size() - 1;
    pipeline.append_range(later);
  }
}

}  // namespace sheaf::query
