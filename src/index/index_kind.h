#pragma once

#include <memory>
#include <span>
#include <string>

#include "index/access.h"
#include "index/index_spec.h"
#include "index/keys.h"

namespace sheaf::index {

/// Keeps an index's summary table, such as document lengths or block bounds, in step with the
/// documents during one transaction. `summary` is what `emit_keys` left in `Keys::summary`, and is
/// never empty. An update is a `remove` and then an `add`. A build adds in the order of the ids.
class SummaryWriter {
 public:
  virtual ~SummaryWriter() = default;

  virtual void add(storage::RecordId id, std::string_view summary) = 0;
  virtual void remove(storage::RecordId id, std::string_view summary) = 0;
  /// Writes whatever is held back. Comes before the transaction reads the index or commits.
  virtual void flush() = 0;
  /// For `check`, on a transaction that only reads: whether what is stored accounts for `summary`.
  virtual bool accounts_for(storage::RecordId id, std::string_view summary) = 0;
};

/// One index, as its kind understands it. Immutable, and shared between threads.
///
/// The layers above deal with what all kinds share: partial filters, hiding, uniqueness and expiry.
class Index {
 public:
  explicit Index(IndexSpec spec) : spec_(std::move(spec)) {}
  virtual ~Index() = default;

  const IndexSpec& spec() const { return spec_; }

  /// Adds every key of `document`. It must be pure: insert, delete and `check` have to agree.
  /// Throws if the document cannot be indexed.
  virtual void emit_keys(bson::View document, Keys& keys) const = 0;

  /// Adds each way to find a superset of the documents that satisfy `demand`.
  virtual void offer(const Demand& demand, const IndexState& state, Offers& offers) const = 0;

  /// Tells a user, in a plain sentence, why `offer` added nothing.
  virtual std::string reason_unused(const Demand& demand, const IndexState& state) const = 0;

  /// The versions of whatever its keys depend on. An index built under others is stale.
  virtual std::string key_version() const { return {}; }

  virtual bool has_summaries() const { return false; }
  virtual std::unique_ptr<SummaryWriter> write_summaries(
      const storage::Transaction& /*transaction*/, const IndexState& /*state*/) const {
    return nullptr;
  }

  /// The values of `document` that gave `key`, for a duplicate key error. Only for unique indexes.
  virtual bson::Document key_values(bson::View /*document*/, std::string_view /*key*/) const {
    return {};
  }

 private:
  IndexSpec spec_;
};

/// A kind of index. A new one is a file or folder that defines this, and a line in `kinds.cpp`.
struct IndexKind {
  /// The word in a key pattern that selects it, as in `{title: "text"}`.
  std::string_view name;

  /// Its own options. Any that neither it nor IndexSpec knows is refused.
  std::span<const std::string_view> options;

  /// Checks a user's specification, and appends `key` and its own options as they are to be stored,
  /// with defaults filled in. Given its own output, it must give the same again.
  void (*normalize)(bson::View specification, bson::Builder& stored);

  /// `spec` is of a specification that `normalize` has produced.
  std::unique_ptr<const Index> (*make)(IndexSpec spec);

  bool supports_unique = false;
  bool supports_expiry = false;
  /// If not, it takes no collation, and does not inherit its collection's.
  bool supports_collation = false;
  bool one_per_collection = false;

  /// When the advisor tries `{PATH: name}`.
  enum class Advice { kNever, kWhereKeysFail, kToSaveSpace };
  Advice advice = Advice::kNever;
};

/// `IndexKind::make` for a class that is constructed from its IndexSpec.
template <typename Kind>
std::unique_ptr<const Index> make_as(IndexSpec spec) {
  return std::make_unique<Kind>(std::move(spec));
}

extern const IndexKind kOrderedKind;
extern const IndexKind kHashedKind;
extern const IndexKind kWildcardKind;
extern const IndexKind kTextKind;
extern const IndexKind kNgramKind;
extern const IndexKind kMinMaxKind;
extern const IndexKind kSetKind;
extern const IndexKind kBloomKind;
extern const IndexKind kTokenBloomKind;
extern const IndexKind kNgramBloomKind;

}  // namespace sheaf::index
