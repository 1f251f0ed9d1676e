#pragma once

#include <variant>

#include "commands/change.h"
#include "commands/operation.h"

namespace sheaf::commands {

/// The statements of one write command, which share a commit and fail each on its own.
class WriteBatch {
 public:
  struct Outcome {
    enum class Kind { kInsert, kUpdate, kDelete };

    Kind kind;
    uint64_t matched = 0;
    uint64_t modified = 0;
    std::optional<bson::OwnedValue> upserted_id;
    std::optional<Error> error;
  };

  /// Reads `ordered`, `bypassDocumentValidation` and `bypassEmptyTsReplacement` of the command.
  explicit WriteBatch(Operation& operation);

  /// `name` must outlive the batch. The document is checked here, outside the write lock.
  void add_insert(const catalog::Name& name, bson::View document);
  void add(Change change);

  /// Runs the statements in order, and has `reply` write the reply from the outcomes of those that
  /// ran, which in an ordered batch end at the first error.
  void run(FunctionRef<void(std::span<const Outcome>)> reply);

 private:
  struct Insert {
    const catalog::Name* name;
    bson::View document;
  };
  /// An Error stands for an insert that was refused before the write began.
  using Entry = std::variant<Insert, std::unique_ptr<Change>, Error>;

  void run_entry(const Entry& entry, const catalog::WriteTarget& target, Outcome& outcome);
  void insert(const Insert& insert, const catalog::WriteTarget& target);
  void apply(const Change& change, const catalog::WriteTarget& target, Outcome& outcome);
  void end_inserts();
  std::vector<Outcome> run_all(const catalog::WriteTarget& target);
  static Outcome::Kind kind_of(const Entry& entry);

  Operation& operation_;
  bool ordered_;
  bool validates_;
  bool stamps_;
  bool is_large_ = false;
  Arena arena_;
  bson::Builder scratch_;
  std::vector<Entry> entries_;
  /// Shared by consecutive inserts into one collection.
  std::optional<catalog::Writer> inserter_;
  const catalog::Name* inserting_into_ = nullptr;
};

}  // namespace sheaf::commands
