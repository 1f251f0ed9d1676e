#include "base/table.h"
#include "query/pipeline.h"
#include "query/stages/bucket.h"
#include "query/stages/count.h"
#include "query/stages/densify.h"
#include "query/stages/documents.h"
#include "query/stages/facet.h"
#include "query/stages/fill.h"
#include "query/stages/graph_lookup.h"
#include "query/stages/group.h"
#include "query/stages/listed.h"
#include "query/stages/lookup.h"
#include "query/stages/match.h"
#include "query/stages/merge.h"
#include "query/stages/out.h"
#include "query/stages/redact.h"
#include "query/stages/reshape.h"
#include "query/stages/sample.h"
#include "query/stages/set_window_fields.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"
#include "query/stages/union_with.h"
#include "query/stages/unwind.h"

namespace sheaf::query {
namespace {

using enum StageKind::Position;

constexpr StageKind kStageKinds[] = {
    {"$addFields", parse_reshape},
    {"$bucket", parse_bucket},
    {"$bucketAuto", parse_bucket_auto},
    {"$collStats", parse_report, kFirst},
    {"$count", parse_count},
    {"$currentOp", parse_report, kFirst},
    {"$densify", parse_densify},
    {"$documents", parse_documents, kFirst},
    {"$facet", parse_facet},
    {"$fill", parse_fill},
    {"$graphLookup", parse_graph_lookup},
    {"$group", parse_group},
    {"$indexStats", parse_report, kFirst},
    {"$limit", parse_limit},
    {"$lookup", parse_lookup},
    {"$match", parse_match},
    {"$merge", parse_merge, kLast},
    {"$out", parse_out, kLast},
    {"$project", parse_reshape},
    {"$redact", parse_redact},
    {"$replaceRoot", parse_reshape},
    {"$replaceWith", parse_reshape},
    {"$sample", parse_sample},
    {"$set", parse_reshape},
    {"$setWindowFields", parse_set_window_fields},
    {"$skip", parse_skip},
    {"$sort", parse_sort},
    {"$sortByCount", parse_sort_by_count},
    {"$unionWith", parse_union_with},
    {"$unset", parse_reshape},
    {"$unwind", parse_unwind},
};
static_assert(names_are_unique(kStageKinds));

}  // namespace

std::span<const StageKind> stage_kinds() {
  return kStageKinds;
}

}  // namespace sheaf::query
