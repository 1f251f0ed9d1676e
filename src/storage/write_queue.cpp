#include "storage/write_queue.h"

#include "base/error.h"
#include "storage/environment.h"

namespace sheaf::storage {
namespace {

constexpr size_t kLargestGroup = 256;

/// LMDB cannot spill the pages of a group, so a write that overfills one may still fit alone.
bool is_too_large(const std::exception_ptr& error) {
  try {
    if (error) {
      std::rethrow_exception(error);
    }
  } catch (const Error& thrown) {
    return thrown.code() == Code::kTransactionTooLarge;
  } catch (...) {
    return false;
  }
  return false;
}

}  // namespace

void WriteQueue::run(Write write, WriteSize size) {
  Waiter self{write, size};
  std::unique_lock lock(mutex_);
  waiters_.push_back(&self);
  self.wake.wait(lock, [&] { return self.done || waiters_.front() == &self; });
  if (!self.done) {
    const std::vector<Waiter*> group = next_group();
    lock.unlock();
    commit(group);
    for (Waiter* const& member : group) {
      if (group.size() > 1 && is_too_large(member->error)) {
        commit({&member, 1});
      }
    }
    lock.lock();
    for (Waiter* member : group) {
      waiters_.pop_front();
      member->done = true;
      member->wake.notify_one();
    }
    if (!waiters_.empty()) {
      waiters_.front()->wake.notify_one();
    }
  }
  if (self.error) {
    std::rethrow_exception(self.error);
  }
}

std::vector<WriteQueue::Waiter*> WriteQueue::next_group() const {
  std::vector<Waiter*> group{waiters_.front()};
  while (group.size() < std::min(waiters_.size(), kLargestGroup) &&
         group.front()->size == WriteSize::kSmall &&
         waiters_[group.size()]->size == WriteSize::kSmall) {
    group.push_back(waiters_[group.size()]);
  }
  return group;
}

void WriteQueue::commit(std::span<Waiter* const> group) {
  try {
    while (true) {
      try {
        attempt(group);
        return;
      } catch (const PoolExhausted& exhausted) {
        environment_.grow(exhausted.pool);
      }
    }
  } catch (...) {
    for (Waiter* member : group) {
      member->error = std::current_exception();
    }
  }
}

void WriteQueue::attempt(std::span<Waiter* const> group) {
  Transaction transaction(environment_, Transaction::Mode::kWrite);
  if (group.size() == 1) {
    group.front()->error = nullptr;
    group.front()->write(transaction);
  } else {
    for (Waiter* member : group) {
      try {
        member->error = nullptr;
        transaction.all_or_nothing([&] { member->write(transaction); });
      } catch (const std::exception&) {
        member->error = std::current_exception();
      }
    }
  }
  transaction.commit();
}

}  // namespace sheaf::storage
