#include "query/planner/candidate.h"

namespace sheaf::query {

void Candidate::for_each_index(FunctionRef<void(const catalog::CollectionIndex&)> visit) const {
  if (index != nullptr) {
    visit(*index);
  }
  for (const Candidate& branch : branches) {
    branch.for_each_index(visit);
  }
  if (blocks) {
    for (const BlockSelection::Narrowing& narrowed : blocks->narrowings) {
      visit(*narrowed.index);
    }
  }
}

}  // namespace sheaf::query
