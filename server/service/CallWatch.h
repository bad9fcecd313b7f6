#ifndef KILN_SERVER_SERVICE_CALLWATCH_H
#define KILN_SERVER_SERVICE_CALLWATCH_H

#include <grpcpp/server_context.h>

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>

namespace kiln {

/// Knows the calls in progress: whether there are any, and which have stalled.
/// A blocked read or write ends only when its call is cancelled. Thread-safe.
class CallWatch {
  using Clock = std::chrono::steady_clock;

public:
  /// A call, for as long as its handler runs.
  class Call {
  public:
    Call(CallWatch &watch, grpc::ServerContext &context);
    ~Call();

    /// Runs one read or write, as a stall if it takes too long.
    template <typename Transfer> bool transfer(Transfer run) {
      blockedSince = Clock::now();
      bool done = run();
      blockedSince = Clock::time_point::max();
      return done;
    }

  private:
    friend CallWatch;
    CallWatch &watch;
    grpc::ServerContext &context;
    std::list<Call *>::iterator place;
    std::atomic<Clock::time_point> blockedSince = Clock::time_point::max();
  };

  void cancelStalled(std::chrono::seconds limit);
  /// The time since the last call ended, or zero while there is one.
  Clock::duration idleTime();

private:
  std::mutex mutex;
  std::list<Call *> calls;
  Clock::time_point lastEnd = Clock::now();
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_CALLWATCH_H
