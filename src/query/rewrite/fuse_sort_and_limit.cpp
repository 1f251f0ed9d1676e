// A sort whose output meets a limit, with nothing but skips between, need keep only the rows that
// reach that limit. The sort is stable, so they are the same rows. A filter in between could need
// any number of them.

#include <algorithm>

#include "query/rewrite/rewrites.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"

namespace sheaf::query {

void fuse_sort_and_limit(Pipeline& pipeline) {
  for (auto stage = pipeline.begin(); stage != pipeline.end(); ++stage) {
    const auto* sort = as<SortStage>(*stage);
    if (sort == nullptr || sort->limit()) {
      continue;
    }
    if (const std::optional<uint64_t> taken = rows_taken_by({stage + 1, pipeline.end()})) {
      *stage = std::make_shared<SortStage>(sort->order(), taken);
      pipeline.erase(std::find_if(stage, pipeline.end(), as<LimitStage>));
    }
  }
}

}  // namespace sheaf::query
