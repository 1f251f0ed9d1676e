#pragma once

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
  struct Waiter {
    Write write;
    WriteSize size;
    std::exception_ptr error;
    bool done = false;
    std::condition_variable wake;
  };

  std::vector<Waiter*> next_group() const;
  void commit(std::span<Waiter* const> group);
  void attempt(std::span<Waiter* const> group);

  Environment& environment_;
  std::mutex mutex_;
  std::deque<Waiter*> waiters_;
};

}  // namespace sheaf::storage
