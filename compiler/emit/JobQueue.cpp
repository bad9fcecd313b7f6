#include "compiler/emit/JobQueue.h"

namespace kiln {

JobQueue::~JobQueue() {
  {
    std::lock_guard lock(mutex);
    closed = true;
  }
  changed.notify_all();
  for (std::thread &helper : helpers)
    helper.join();
}

void JobQueue::add(Job job) {
  {
    std::lock_guard lock(mutex);
    waiting.push_back(std::move(job));
  }
  changed.notify_one();
}

void JobQueue::widen(unsigned threads) {
  std::lock_guard lock(mutex);
  while (helpers.size() + 1 < threads &&
         helpers.size() < waiting.size() + running) {
    helpers.emplace_back([this, thread = unsigned(helpers.size() + 1)] {
      std::unique_lock lock(mutex);
      while (!closed) {
        if (waiting.empty())
          changed.wait(lock);
        else
          runNext(lock, thread);
      }
    });
  }
}

void JobQueue::finish() {
  std::unique_lock lock(mutex);
  while (!waiting.empty())
    runNext(lock, 0);
  changed.wait(lock, [&] { return running == 0; });
}

void JobQueue::runNext(std::unique_lock<std::mutex> &lock, unsigned thread) {
  Job job = std::move(waiting.front());
  waiting.pop_front();
  ++running;
  lock.unlock();
  job(thread);
  lock.lock();
  if (--running == 0)
    changed.notify_all();
}

} // namespace kiln
