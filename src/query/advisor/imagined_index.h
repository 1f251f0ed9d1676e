#pragma once

#include "query/advisor/advisor.h"
#include "query/planner/candidate.h"

namespace sheaf::query {

/// An index that is not built, with what a sample says that it would hold.
class ImaginedIndex {
 public:
  /// Throws if the collection of `request` could not have such an index.
  ImaginedIndex(bson::View key, const Request& request);
  ImaginedIndex(const ImaginedIndex&) = delete;
  ImaginedIndex& operator=(const ImaginedIndex&) = delete;

  const catalog::CollectionIndex& index() const { return index_; }
  const catalog::Collection& collection() const { return *collection_; }
  /// With its size and write cost, and no gain yet.
  const Suggestion& suggestion() const { return suggestion_; }

  bool is_same_as(const ImaginedIndex& other) const;
  bool exists() const;

  /// For a block-skipping kind: summarises some of the real blocks, which sets its size, and gives
  /// the part of the collection that `request` would still read.
  double rehearse(const Request& request);

 private:
  void measure(const Request& request);

  catalog::CollectionPointer collection_;
  Arena arena_;
  catalog::IndexDefinition definition_;
  catalog::CollectionIndex index_;
  Suggestion suggestion_;
};

}  // namespace sheaf::query
