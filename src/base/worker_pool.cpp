#include "base/worker_pool.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace sheaf {
namespace {

struct Job {
  FunctionRef<void(size_t)> task;
  std::vector<std::exception_ptr> errors;
  size_t started = 0;
  size_t ended = 0;

  size_t count() const { return errors.size(); }
};

class WorkerPool {
 public:
  WorkerPool() {
    for (size_t worker = 1; worker < available_threads(); ++worker) {
      workers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    open_jobs_.push_back(&job);
    job_opened_.notify_all();
    while (job.started < job.count()) {
      run_next_task(job, lock);
    }
    task_ended_.wait(lock, [&] { return job.ended == job.count(); });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (job_opened_.wait(lock, stop, [&] { return !open_jobs_.empty(); })) {
      run_next_task(*open_jobs_.front(), lock);
    }
  }

  void run_next_task(Job& job, std::unique_lock<std::mutex>& lock) {
    const size_t index = job.started++;
    if (job.started == job.count()) {
      std::erase(open_jobs_, &job);
    }
    lock.unlock();
    try {
      job.task(index);
    } catch (...) {
      job.errors[index] = std::current_exception();
    }
    lock.lock();
    if (++job.ended == job.count()) {
      task_ended_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any job_opened_;
  std::condition_variable task_ended_;
  std::vector<Job*> open_jobs_;
  std::vector<std::jthread> workers_;
};

}  // namespace

size_t available_threads() {
  static const size_t count = [] {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    return static_cast<size_t>(std::max(1, CPU_COUNT(&allowed)));
  }();
  return count;
}

void run_in_parallel(size_t count, FunctionRef<void(size_t)> task) {
  if (count <= 1) {
    if (count == 1) {
      task(0);
    }
    return;
  }
  static WorkerPool pool;
  Job job{task, std::vector<std::exception_ptr>(count)};
  pool.run(job);
  for (const std::exception_ptr& error : job.errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

}  // namespace sheaf
