#include "storage/write_queue.h"

#include "base/error.h"
#include "storage/environment.h"

namespace sheaf::storage {
namespace {

constexpr size_t kLargestGroup = 256;
constexpr std::chrono::milliseconds kLongestWait{1};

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

void WriteQueue::Waiter::tell(State news) {
  const std::lock_guard lock(mutex);
  state = news;
  wake.notify_one();
}

WriteQueue::Waiter::State WriteQueue::Waiter::wait() {
  std::unique_lock lock(mutex);
  wake.wait(lock, [&] { return state != State::kWaits; });
  return state;
}

void WriteQueue::run(Write write, WriteSize size) {
  Waiter self{write, size};
  std::unique_lock lock(mutex_);
  const bool is_first = waiters_.empty();
  waiters_.push_back(&self);
  if (waiters_.size() == expected_) {
    all_arrived_.notify_one();
  }
  lock.unlock();
  if (is_first || self.wait() == Waiter::State::kLeads) {
    lead();
  }
  if (self.error) {
    std::rethrow_exception(self.error);
  }
}

void WriteQueue::lead() {
  const std::vector<Waiter*> group = next_group();
  const auto start = std::chrono::steady_clock::now();
  commit(group);
  for (Waiter* const& member : group) {
    if (group.size() > 1 && is_too_large(member->error)) {
      commit({&member, 1});
    }
  }
  std::unique_lock lock(mutex_);
  const auto end = std::chrono::steady_clock::now();
  expected_ = std::min(waiters_.size(), kLargestGroup);
  expected_until_ = end + std::min<std::chrono::nanoseconds>(end - start, kLongestWait);
  waiters_.erase(waiters_.begin(), waiters_.begin() + std::ssize(group));
  Waiter* const successor = waiters_.empty() ? nullptr : waiters_.front();
  lock.unlock();
  // The successor comes first, as the disk is idle until it runs.
  if (successor != nullptr) {
    successor->tell(Waiter::State::kLeads);
  }
  for (Waiter* member : std::span(group).subspan(1)) {
    member->tell(Waiter::State::kDone);
  }
}

std::vector<WriteQueue::Waiter*> WriteQueue::next_group() {
  std::unique_lock lock(mutex_);
  all_arrived_.wait_until(lock, expected_until_, [&] {
    return waiters_.size() >= expected_ || waiters_.front()->size == WriteSize::kLarge;
  });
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
        if (!try_together(group)) {
          run_each_apart(group);
        }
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

/// Says false, with nothing changed, if the group has several writes and one fails. Most groups
/// have no failure, and so save the nested transactions, each of which costs more than a small
/// write.
bool WriteQueue::try_together(std::span<Waiter* const> group) {
  Transaction transaction(environment_, Transaction::Mode::kWrite);
  for (Waiter* member : group) {
    member->error = nullptr;
    try {
      member->write(transaction);
    } catch (const std::exception&) {
      member->error = std::current_exception();
      return group.size() == 1;
    }
  }
  transaction.commit();
  return true;
}

void WriteQueue::run_each_apart(std::span<Waiter* const> group) {
  Transaction transaction(environment_, Transaction::Mode::kWrite);
  for (Waiter* member : group) {
    try {
      member->error = nullptr;
      transaction.all_or_nothing([&] { member->write(transaction); });
    } catch (const std::exception&) {
      member->error = std::current_exception();
    }
  }
  transaction.commit();
}

}  // namespace sheaf::storage
