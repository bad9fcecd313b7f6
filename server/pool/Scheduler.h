#ifndef KILN_SERVER_POOL_SCHEDULER_H
#define KILN_SERVER_POOL_SCHEDULER_H

#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

namespace kiln {

/// Decides which compile runs next. Thread-safe.
///
/// Clients take turns, and the one with the fewest running goes first. One slot
/// beyond `slots` takes only a small module from a client with nothing running,
/// so that it never waits for another client's long compiles.
class Scheduler {
public:
  /// A place in the queue, and then a slot, for as long as it is kept.
  class Ticket {
  public:
    ~Ticket();
    /// Returns whether the compile may run.
    bool awaitSlot(std::chrono::milliseconds timeout);

  private:
    friend Scheduler;
    enum class State { Queued, Running, RunningInSpareSlot };
    Ticket(Scheduler &scheduler, std::string client, bool isSmall)
        : scheduler(scheduler), client(std::move(client)), isSmall(isSmall) {}

    Scheduler &scheduler;
    const std::string client;
    const bool isSmall;
    State state = State::Queued;
    std::condition_variable admitted;
  };

  /// A client may hold half of the `queueLimit` places.
  Scheduler(unsigned slots, unsigned queueLimit)
      : freeSlots(slots), queueLimit(queueLimit) {}

  /// `ResourceExhausted` if the compile would have to wait and there is no
  /// room.
  absl::StatusOr<std::unique_ptr<Ticket>> enqueue(const std::string &client,
                                                  bool isSmall);
  unsigned queued();

private:
  struct Client {
    unsigned running = 0, queued = 0;
    /// When it arrived or was last served.
    uint64_t turn = 0;
  };

  bool canRun(const Ticket &ticket);
  void admit();

  std::mutex mutex;
  unsigned freeSlots;
  bool spareSlotIsFree = true;
  const unsigned queueLimit;
  uint64_t turns = 0;
  std::list<Ticket *> queue;
  std::map<std::string, Client> clients;
};

} // namespace kiln

#endif // KILN_SERVER_POOL_SCHEDULER_H
