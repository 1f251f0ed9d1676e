#include "commands/housekeeper.h"

#include "catalog/unfinished_work.h"
#include "commands/engine_state.h"
#include "commands/receipts.h"
#include "ttl/sweeper.h"

namespace sheaf::commands {
namespace {

constexpr std::chrono::milliseconds kPause{500};
constexpr int64_t kMillisecondsBetweenReceiptChecks = 60'000;

void rebuild_stale_indexes(EngineState& engine, const Interrupt& interrupt) {
  catalog::Progress progress;
  const std::vector<catalog::CollectionPointer> collections =
      engine.catalog.list(engine.store.read());
  for (const catalog::CollectionPointer& collection : collections) {
    for (const catalog::CollectionIndex& index : collection->indexes()) {
      if (index.is_stale && index.is_ready() && engine.store.file().is_alone()) {
        catalog::rebuild_index(
            engine.catalog, collection->name(), index.spec().name,
            {engine.tuning.threads, engine.tuning.memory_budget, interrupt, progress});
      }
    }
  }
}

}  // namespace

Housekeeper::Housekeeper(EngineState& engine) : engine_(engine) {
  if (engine.store.exists() && engine.store.is_writable()) {
    attempt([&] { catalog::reclaim_abandoned_work(engine.catalog); });
    attempt([&] { rebuild_stale_indexes(engine, stopping_); });
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, kPause, [&] { return stop.stop_requested(); })) {
      tidy();
    }
  });
}

Housekeeper::~Housekeeper() {
  stopping_.request();
}

void Housekeeper::tidy() {
  const std::lock_guard lock(round_mutex_);
  const int64_t now = now_milliseconds();
  uint64_t store_bytes = 0;
  attempt([&] { store_bytes = engine_.store.exists() ? engine_.store.file().size() : 0; });
  engine_.sessions.expire(now, store_bytes);
  engine_.cursors.expire(now);
  attempt([&] {
    if (engine_.store.exists() && engine_.store.is_writable()) {
      catalog::reclaim_abandoned_work(engine_.catalog);
      if (now - receipts_checked_ > kMillisecondsBetweenReceiptChecks) {
        discard_old_receipts(engine_.store, receipts_checked_ = now);
      }
      ttl::sweep_all(engine_.catalog, stopping_);
    }
  });
}

void Housekeeper::attempt(FunctionRef<void()> chore) {
  try {
    chore();
  } catch (const std::exception& failure) {
    if (engine_.options.log && std::exchange(last_failure_, failure.what()) != failure.what()) {
      engine_.options.log(fmt::format("background work failed: {}", failure.what()));
    }
  }
}

}  // namespace sheaf::commands
