// A full sort and `$unwind` copy each document, so fields that nothing later reads are dropped
// first. No stage can tell, as each states what it reads. One that reads the whole document, as
// the end of the pipeline does, keeps all fields.

#include "query/rewrite/rewrites.h"
#include "query/stages/keep_fields.h"
#include "query/stages/sort.h"
#include "query/stages/unwind.h"

namespace sheaf::query {

void read_only_needed_fields(Pipeline& pipeline) {
  expr::Dependencies needed{.whole_document = true};
  for (auto stage = pipeline.end(); stage != pipeline.begin();) {
    (*--stage)->add_needs(needed);
    if (needed.whole_document) {
      continue;
    }
    const auto* sort = as<SortStage>(*stage);
    if ((sort != nullptr && !sort->limit()) || as<UnwindStage>(*stage) != nullptr) {
      stage = pipeline.insert(stage, std::make_shared<KeepFieldsStage>(needed));
    }
  }
}

}  // namespace sheaf::query
