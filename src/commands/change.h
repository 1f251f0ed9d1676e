#pragma once

#include <optional>

#include "bson/options.h"
#include "catalog/writer.h"
#include "expr/update.h"
#include "query/query.h"

namespace sheaf::commands {

/// One statement that updates or deletes, whichever command has brought it.
struct Change {
  /// Takes `collation`, `hint`, `sort` and `arrayFilters`, which all commands spell alike.
  void read_common(const bson::Options& options);

  catalog::Name name;
  bson::View filter;
  /// Missing for a delete.
  bson::Value update;
  bool multi = false;
  bool upsert = false;
  bson::View sort;
  bson::View array_filters;
  std::optional<bson::View> collation;
  bson::Value hint;
  /// The command's `let`, and the statement's own constants, which are not evaluated.
  bson::View variables;
  bson::View constants;
  bool validates = true;
  /// Whether a replacement's empty timestamps become the present time.
  bool stamps = true;
  /// Whether the result has the document as it was and as it is.
  bool keeps_images = false;
};

struct ChangeResult {
  uint64_t matched = 0;
  uint64_t modified = 0;
  /// Missing unless a document was inserted.
  bson::OwnedValue upserted_id;
  std::optional<bson::Document> before;
  std::optional<bson::Document> after;
};

/// A Change, parsed against the transaction of `execution`.
class PreparedChange {
 public:
  PreparedChange(const Change& change, query::Execution& execution, Arena& arena);

  const query::Query& selection() const { return query_; }
  const expr::FilterPointer& filter() const { return filter_; }

  /// `target` has the execution's transaction. If a multi-document change throws, it has been made
  /// in part, and the caller must undo it. `planned` is told how the documents were found.
  ChangeResult apply(const catalog::WriteTarget& target,
                     FunctionRef<void(const query::Plan&)> planned) const;

  /// The selection followed by an UPDATE or DELETE stage that only counts what it would do.
  query::Query rehearsal() const;

 private:
  void modify(catalog::Writer& writer, std::span<const storage::RecordId> ids,
              ChangeResult& result) const;
  void upsert(const catalog::WriteTarget& target, ChangeResult& result) const;

  const Change& change_;
  query::Query query_;
  expr::FilterPointer filter_;
  std::shared_ptr<const expr::Update> update_;
};

/// `document` with the present time in each top-level `Timestamp(0, 0)`, in `arena` if it had any.
bson::View stamp(bson::View document, Arena& arena);

/// Whether an error is about one statement, which has then changed nothing, so that others can go
/// on.
bool is_statement_error(const Error& error);

}  // namespace sheaf::commands
