#pragma once

#include <optional>

#include "query/join/join_keys.h"
#include "query/join/join_table.h"
#include "query/query.h"
#include "query/stages/keep_fields.h"

namespace sheaf::query {

/// The documents that a join looks among, and the path at which it compares them. Immutable.
class ForeignSide {
 public:
  /// With an empty `path`, every document joins with null.
  ForeignSide(Query query, expr::Path path) : query_(std::move(query)), path_(std::move(path)) {}

  /// Narrows the fields that its documents come with.
  void keep_only(const expr::Dependencies& needed) {
    if (!needed.whole_document) {
      fields_.emplace(needed);
    }
  }

  /// Keeps a document that lacks the path from joining with null.
  void ignore_missing() { ignores_missing_ = true; }

  const bson::Collator* collator() const { return query_.parsing.scope.collator; }

  /// Whether an index can find the documents that have a value.
  bool is_indexed() const;
  /// The size of the collection behind it.
  storage::TableSize size() const;
  /// A guess at the memory that `load` needs for all documents.
  double table_bytes() const;

  /// The documents that equal one of `values` at the path. It borrows from them and from `arena`.
  Query query_for(std::span<const bson::Value> values, Arena& arena) const;

  /// The same for a value that no document is likely to have, so that any index on the path wins.
  Query query_for_rare_value(Arena& arena) const;

  /// Each gives nothing if the documents need more memory than `budget`.
  std::optional<JoinTable> load(size_t budget) const { return load(query_, false, budget); }
  std::optional<JoinTable> load(std::span<const bson::Value> values, size_t budget) const;

  /// Visits every document with its keys.
  void scan(FunctionRef<void(const Row&, std::span<const std::string>)> visit) const;

 private:
  using Visitor = FunctionRef<bool(const Row&, std::span<const std::string>)>;

  std::optional<JoinTable> load(const Query& query, bool orders_by_id, size_t budget) const;
  /// Stops, and says false, once `visit` does.
  bool scan(Query query, Visitor visit) const;

  Query query_;
  expr::Path path_;
  std::optional<FieldSet> fields_;
  bool ignores_missing_ = false;
};

/// What joining costs, in about microseconds of one core.
namespace join_cost {
inline constexpr double kScannedRow = 0.06;
inline constexpr double kHashedRow = 0.25;

inline constexpr double kIndexSeek = 1.5;
inline constexpr double kPlanning = 10;
}  // namespace join_cost

}  // namespace sheaf::query
