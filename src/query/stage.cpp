#include "query/stage.h"

namespace sheaf::query {

expr::Dependencies needs_of(std::span<const StagePointer> stages) {
  expr::Dependencies needed{.whole_document = true};
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    (*stage)->add_needs(needed);
  }
  return needed;
}

}  // namespace sheaf::query
