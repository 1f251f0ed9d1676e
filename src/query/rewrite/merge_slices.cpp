// Two limits in a row are the lesser, and two skips their sum, unless that overflows. A skip and a
// limit stay apart, as their order matters.

#include <algorithm>

#include "query/rewrite/rewrites.h"
#include "query/stages/slice.h"

namespace sheaf::query {
namespace {

StagePointer merged(const StagePointer& first, const StagePointer& second) {
  if (as<LimitStage>(first) != nullptr && as<LimitStage>(second) != nullptr) {
    return as<LimitStage>(first)->rows() <= as<LimitStage>(second)->rows() ? first : second;
  }
  int64_t sum = 0;
  if (as<SkipStage>(first) != nullptr && as<SkipStage>(second) != nullptr &&
      !__builtin_add_overflow(as<SkipStage>(first)->rows(), as<SkipStage>(second)->rows(), &sum)) {
    return std::make_shared<SkipStage>(sum);
  }
  return nullptr;
}

}  // namespace

void merge_slices(Pipeline& pipeline) {
  for (size_t position = pipeline.size(); position-- > 1;) {
    if (StagePointer both = merged(pipeline[position - 1], pipeline[position])) {
      pipeline[position - 1] = std::move(both);
      pipeline.erase(pipeline.begin() + static_cast<ptrdiff_t>(position));
    }
  }
}

}  // namespace sheaf::query
