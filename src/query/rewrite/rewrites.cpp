#include "query/rewrite/rewrites.h"

namespace sheaf::query {
namespace {

constexpr Rewrite kBeforePlanning[] = {
    push_filters_down, merge_filters, push_slices_down, merge_slices, count_without_grouping,
};

constexpr Rewrite kAfterPlanning[] = {
    fuse_sort_and_limit,
    fuse_lookup_and_unwind,
    read_only_needed_fields,
};

}  // namespace

void rewrite_before_planning(Pipeline& pipeline) {
  for (const Rewrite rewrite : kBeforePlanning) {
    rewrite(pipeline);
  }
}

void rewrite_after_planning(Pipeline& pipeline) {
  for (const Rewrite rewrite : kAfterPlanning) {
    rewrite(pipeline);
  }
}

}  // namespace sheaf::query
