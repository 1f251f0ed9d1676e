#pragma once

#include "catalog/writer.h"
#include "query/pipeline.h"
#include "query/spool.h"

namespace sheaf::query {

/// A last stage that gives no rows. It reads all of its input first, so that it may write to the
/// collection that it reads, and then writes in one transaction.
class WritingStage : public Stage {
 public:
  WritingStage(bson::Field stage, catalog::Name target, const Execution& execution);

  StreamPointer open(StreamPointer input, Execution& execution) const final;
  double estimate_rows(double /*input_rows*/) const final { return 0; }

  /// It may be called again after its transaction was abandoned.
  virtual void write(Spool& rows, const catalog::WriteTarget& target,
                     const Execution& execution) const = 0;

 protected:
  catalog::Name target_;
};

}  // namespace sheaf::query
