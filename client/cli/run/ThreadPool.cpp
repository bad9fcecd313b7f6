#include "client/cli/run/ThreadPool.h"

namespace kiln::cli {
namespace {

/// About a millisecond: the next kernel usually comes sooner than a wake-up.
constexpr int kSpins = 1 << 20, kSpinsPerYield = 1 << 12;

void awaitChange(const std::atomic<int32_t> &value, int32_t old) {
  for (int spin = 1; spin <= kSpins; ++spin) {
    if (value.load(std::memory_order_acquire) != old)
      return;
    if (spin % kSpinsPerYield == 0)
      std::this_thread::yield();
  }
  value.wait(old);
}

} // namespace

ThreadPool::ThreadPool(int32_t threads) {
  for (int32_t thread = 1; thread < threads; ++thread)
    workers.emplace_back([this, thread] { serve(thread); });
}

ThreadPool::~ThreadPool() {
  job.task = nullptr;
  ++generation;
  generation.notify_all();
}

void ThreadPool::parallelFor(int64_t count, Task task, void *closure) {
  job = {count, task, closure};
  busyWorkers = static_cast<int32_t>(workers.size());
  nextIndex = busyWorkers + 1;
  ++generation;
  generation.notify_all();
  work(0);
  while (int32_t busy = busyWorkers)
    awaitChange(busyWorkers, busy);
}

void ThreadPool::serve(int32_t thread) {
  for (uint32_t seen = 0;; ++seen) {
    awaitChange(generation, static_cast<int32_t>(seen));
    if (!job.task)
      return;
    work(thread);
    --busyWorkers;
    busyWorkers.notify_one();
  }
}

void ThreadPool::work(int32_t thread) {
  for (int64_t index = thread; index < job.count; index = nextIndex++)
    job.task(job.closure, index);
}

} // namespace kiln::cli
