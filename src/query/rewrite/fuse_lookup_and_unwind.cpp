// A `$lookup` whose array is unwound at once gives a row for each match instead. The rows are the
// same, and the array, which could outgrow a document, is never built. An `$unwind` of any other
// path, even one below the array, stays apart.

#include "query/rewrite/rewrites.h"
#include "query/stages/lookup.h"

namespace sheaf::query {

void fuse_lookup_and_unwind(Pipeline& pipeline) {
  for (size_t position = 0; position + 1 < pipeline.size(); ++position) {
    const auto* lookup = as<LookupStage>(pipeline[position]);
    const auto unwind = std::dynamic_pointer_cast<const UnwindStage>(pipeline[position + 1]);
    if (lookup != nullptr && unwind && !lookup->is_fused() &&
        unwind->path().dotted() == lookup->output_path().dotted()) {
      pipeline[position] = lookup->fused_with(unwind);
      pipeline.erase(pipeline.begin() + static_cast<ptrdiff_t>(position) + 1);
    }
  }
}

}  // namespace sheaf::query
