// Makes one `$match` of adjacent ones, so that one index search can serve them all. A row passes
// two filters in a row exactly if it passes their conjunction. Filters with any other stage between
// them stay apart.

#include "query/rewrite/rewrites.h"
#include "query/stages/match.h"

namespace sheaf::query {

void merge_filters(Pipeline& pipeline) {
  for (auto first = pipeline.begin(); first != pipeline.end(); ++first) {
    auto last = first;
    while (last != pipeline.end() && as<MatchStage>(*last) != nullptr) {
      ++last;
    }
    if (last - first < 2) {
      continue;
    }
    std::vector<expr::FilterPointer> filters;
    for (auto stage = first; stage != last; ++stage) {
      filters.push_back(as<MatchStage>(*stage)->filter());
    }
    *first = std::make_shared<MatchStage>(expr::all_of(std::move(filters)));
    first = pipeline.erase(first + 1, last) - 1;
  }
}

}  // namespace sheaf::query
