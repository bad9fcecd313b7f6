#ifndef KILN_COMPILER_EMIT_JOBQUEUE_H
#define KILN_COMPILER_EMIT_JOBQUEUE_H

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kiln {

/// Runs jobs in the background, and on its owner's thread once that waits. Only
/// the owner calls in. Destruction drops the jobs that have not started.
class JobQueue {
public:
  /// Takes the number of its thread, which is 0 for the owner's.
  using Job = std::function<void(unsigned thread)>;

  ~JobQueue();

  void add(Job job);
  /// Lets up to `threads` threads work, counting the owner's.
  void widen(unsigned threads);
  /// Works and waits until every job is done.
  void finish();

private:
  void runNext(std::unique_lock<std::mutex> &lock, unsigned thread);

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Job> waiting;
  size_t running = 0;
  bool closed = false;
  std::vector<std::thread> helpers;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_JOBQUEUE_H
