// Moves `$limit` and `$skip` ahead of stages that give one row for each, which keeps the same rows
// and spares making the others. It stops at a filter or an `$unwind`, which change the count.

#include "query/rewrite/rewrites.h"
#include "query/stages/slice.h"

namespace sheaf::query {

void push_slices_down(Pipeline& pipeline) {
  for (size_t position = 1; position < pipeline.size(); ++position) {
    for (size_t place = position;
         place > 0 && pipeline[place - 1]->is_one_to_one() &&
         (as<LimitStage>(pipeline[place]) != nullptr || as<SkipStage>(pipeline[place]) != nullptr);
         --place) {
      std::swap(pipeline[place - 1], pipeline[place]);
    }
  }
}

}  // namespace sheaf::query
