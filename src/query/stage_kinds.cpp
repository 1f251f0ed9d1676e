#include "base/table.h"
#include "query/pipeline.h"
#include "query/stages/count.h"
#include "query/stages/group.h"
#include "query/stages/listed.h"
#include "query/stages/match.h"
#include "query/stages/reshape.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"
#include "query/stages/unwind.h"

namespace sheaf::query {
namespace {

using enum StageKind::Position;

constexpr StageKind kStageKinds[] = {
    {"$addFields", parse_reshape},   {"$collStats", parse_report, kFirst},
    {"$count", parse_count},         {"$currentOp", parse_report, kFirst},
    {"$group", parse_group},         {"$indexStats", parse_report, kFirst},
    {"$limit", parse_limit},         {"$match", parse_match},
    {"$project", parse_reshape},     {"$replaceRoot", parse_reshape},
    {"$replaceWith", parse_reshape}, {"$set", parse_reshape},
    {"$skip", parse_skip},           {"$sort", parse_sort},
    {"$unset", parse_reshape},       {"$unwind", parse_unwind},
};
static_assert(names_are_unique(kStageKinds));

}  // namespace

std::span<const StageKind> stage_kinds() {
  return kStageKinds;
}

}  // namespace sheaf::query
