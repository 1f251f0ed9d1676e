#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "storage/store.h"

namespace sheaf::storage {

class Environment;

/// Group commit. The writer at the head of the queue leads: it runs its own write and those
/// waiting behind it in one LMDB transaction, so that they share one sync.
class WriteQueue {
 public:
  explicit WriteQueue(Environment& environment) : environment_(environment) {}

  /// See `Store::write`.
  void run(Write write, WriteSize size);

 private:
  /// Each has a lock of its own, so that waking a group keeps nobody from the queue.
  struct Waiter {
    enum class State { kWaits, kLeads, kDone };

    void tell(State news);
    State wait();

    Write write;
    WriteSize size;
    std::exception_ptr error;
    std::mutex mutex;
    std::condition_variable wake;
    State state = State::kWaits;
  };

  void lead();
  std::vector<Waiter*> next_group();
  void commit(std::span<Waiter* const> group);
  bool try_together(std::span<Waiter* const> group);
  void run_each_apart(std::span<Waiter* const> group);

  Environment& environment_;
  std::mutex mutex_;
  std::deque<Waiter*> waiters_;
  /// The writers of the last commit tend to come straight back, so the next leader waits for them,
  /// though for no longer than that commit took. Otherwise they would form two groups by turns.
  size_t expected_ = 0;
  std::chrono::steady_clock::time_point expected_until_;
  std::condition_variable all_arrived_;
};

}  // namespace sheaf::storage
