#pragma once

#include "query/query.h"

/// The options of `find` that show how documents are stored and found.
namespace sheaf::query {

/// `showRecordId`: adds `$recordId` to each document.
class RecordIdStage : public Stage {
 public:
  RecordIdStage() : Stage("RECORD_ID", {}, Flow::kEachRow) {}

  StreamPointer open(StreamPointer input, Execution& execution) const override;
};

/// `returnKey`: gives the key by which `choice` has found each document, or `{}` after a scan.
StagePointer make_return_key_stage(const Choice& choice);

}  // namespace sheaf::query
