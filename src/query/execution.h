#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/interrupt.h"
#include "base/limits.h"
#include "base/worker_pool.h"
#include "catalog/catalog.h"

namespace sheaf::query {

class Stage;

/// How a statement is run. No setting changes its answer, and the tests vary them all.
struct Tuning {
  size_t threads = available_threads();
  /// The most rows that one stage asks of another at a time.
  size_t batch_rows = 256;
  /// The fewest rows that are worth a thread of their own.
  size_t rows_per_thread = 4096;
  /// What one sort, group or join holds before it spills.
  size_t memory_budget = limits::kDefaultMemoryBudget;
  bool rewrites = true;
};

/// What a query needs from the command layer.
class Host {
 public:
  enum class Use { kInspect, kRead, kWrite };

  virtual ~Host() = default;

  /// Throws Unauthorized unless the caller may do that to the collection. Thread-safe.
  virtual void authorize(const catalog::Name& name, Use use) const = 0;
  /// The output of a stage that describes the server and not documents, such as `$indexStats`.
  virtual std::vector<bson::Document> report(bson::Field stage, const catalog::Name& name,
                                             const storage::Transaction& transaction) const = 0;
  /// The documents of a collection that lives in memory, as the profile does; else nothing.
  virtual std::optional<std::vector<bson::Document>> transient_collection(
      const catalog::Name& name) const = 0;
};

enum class Counter {
  kReturned,
  kKeys,
  kDocuments,
  kSeeks,
  kBlocks,
  kSpilledBytes,
  kNanoseconds,
  kThreads
};

/// What a stage, or a whole statement, has done. Thread-safe.
class Counters {
 public:
  void add(Counter counter, uint64_t amount) {
    values_[static_cast<size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
  }
  void raise_to(Counter counter, uint64_t value) {
    values_[static_cast<size_t>(counter)] = std::max(value, (*this)[counter]);
  }
  uint64_t operator[](Counter counter) const { return values_[static_cast<size_t>(counter)]; }

 private:
  std::array<std::atomic<uint64_t>, static_cast<size_t>(Counter::kThreads) + 1> values_{};
};

/// The surroundings of one statement, from parsing to its last batch. It outlives every stage and
/// stream of that statement, sub-pipelines included.
class Execution {
 public:
  Execution(catalog::Catalog& catalog, const storage::Transaction& transaction,
            const Interrupt& interrupt);

  /// Goes on in another transaction, after every stream has been suspended.
  /// Throws QueryPlanKilled if a collection or index that the statement reads is gone.
  void resume(const storage::Transaction& transaction, const Interrupt& interrupt);

  catalog::Catalog& catalog() const { return catalog_; }
  /// Nothing that it gives may be kept past `Stream::suspend`.
  const storage::Transaction& transaction() const { return *transaction_; }
  const Interrupt& interrupt() const { return interrupt_; }

  void authorize(const catalog::Name& name, Host::Use use) const;

  /// Keeps `collection` alive, and has `resume` check it and `index`, if any. Thread-safe.
  void rely_on(const catalog::CollectionPointer& collection,
               const catalog::CollectionIndex* index = nullptr);

  /// Makes streams of `stage` count and time their work, from zero. No stream may be open.
  void watch(const Stage& stage) {
    watched_.erase(&stage);
    watched_[&stage];
  }
  /// Null unless `stage` is watched.
  Counters* counters_of(const Stage& stage);

  Tuning tuning;
  /// Null for work that no user has asked for, which may do anything.
  const Host* host = nullptr;
  /// The value of `$$NOW`.
  int64_t now = now_milliseconds();
  /// The moment at which expiry is judged. Without one, expired documents are read too.
  std::optional<int64_t> expiry_time = now;
  bool may_spill = true;
  /// Set by `explain`: a stage that writes must leave the store alone.
  bool is_dry_run = false;
  bool bypasses_validation = false;
  bool refuses_table_scans = false;
  /// Keys, documents and spilled bytes of all stages together.
  Counters totals;

 private:
  struct Reliance {
    catalog::CollectionPointer collection;
    const catalog::CollectionIndex* index;

    bool operator==(const Reliance&) const = default;
  };

  catalog::Catalog& catalog_;
  const storage::Transaction* transaction_;
  Interrupt interrupt_;
  std::mutex reliance_mutex_;
  std::vector<Reliance> reliances_;
  std::unordered_map<const Stage*, Counters> watched_;
};

}  // namespace sheaf::query
