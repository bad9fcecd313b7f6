#ifndef KILN_CLIENT_CLI_RUN_THREADPOOL_H
#define KILN_CLIENT_CLI_RUN_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace kiln::cli {

/// The `parallel_for` of `kiln run`. One thread calls it, and works too.
class ThreadPool {
public:
  using Task = void (*)(void *closure, int64_t index);

  /// `threads` counts the caller.
  explicit ThreadPool(int32_t threads);
  ~ThreadPool();

  /// Calls `task` for each index below `count`, and returns when all are done.
  /// Each thread starts with the index of its own number, so that successive
  /// kernels find their data in the same core's cache.
  void parallelFor(int64_t count, Task task, void *closure);

private:
  void serve(int32_t thread);
  void work(int32_t thread);

  struct {
    int64_t count = 0;
    /// Null tells the workers to exit.
    Task task = nullptr;
    void *closure = nullptr;
  } job;
  std::atomic<int32_t> generation = 0;
  alignas(64) std::atomic<int64_t> nextIndex = 0;
  std::atomic<int32_t> busyWorkers = 0;
  std::vector<std::jthread> workers;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_THREADPOOL_H
