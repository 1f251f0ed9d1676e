#pragma once

#include "query/stage.h"

namespace sheaf::query {

/// Each rewrite changes a pipeline into one that gives the same results with less work.
/// It has a file of its own, and a place in one of the two lists in `rewrites.cpp`.
using Rewrite = void (*)(Pipeline& pipeline);

void push_filters_down(Pipeline& pipeline);
void merge_filters(Pipeline& pipeline);
void push_slices_down(Pipeline& pipeline);
void merge_slices(Pipeline& pipeline);
void count_without_grouping(Pipeline& pipeline);
void fuse_sort_and_limit(Pipeline& pipeline);
void fuse_lookup_and_unwind(Pipeline& pipeline);
void read_only_needed_fields(Pipeline& pipeline);

/// Brings to the front whatever an index could take over.
void rewrite_before_planning(Pipeline& pipeline);
/// For the stages that are left once the source is chosen.
void rewrite_after_planning(Pipeline& pipeline);

}  // namespace sheaf::query
