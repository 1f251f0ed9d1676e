#pragma once

#include "commands/access.h"
#include "query/query.h"

namespace sheaf::commands {

struct Operation;

/// One query of a command, with everything that its stages borrow.
class Statement : private query::Host {
 public:
  Statement(Operation& operation, const storage::Transaction& transaction);

  const Caller& caller() const { return caller_; }

  /// Adds the work done since the last call to what the profile will say of `operation`.
  void account_to(Operation& operation);

  Arena arena;
  query::Execution execution;

 private:
  void authorize(const catalog::Name& name, Use use) const override;
  std::vector<bson::Document> report(bson::Field stage, const catalog::Name& name,
                                     const storage::Transaction& transaction) const override;
  std::optional<std::vector<bson::Document>> transient_collection(
      const catalog::Name& name) const override;

  EngineState& engine_;
  Caller caller_;
  uint64_t keys_accounted_ = 0;
  uint64_t documents_accounted_ = 0;
};

/// Reads `hint`, which may be absent or empty.
bson::Value hint_of(bson::View options);

}  // namespace sheaf::commands
