#ifndef KILN_SERVER_SERVICE_SINGLEFLIGHT_H
#define KILN_SERVER_SERVICE_SINGLEFLIGHT_H

#include "server/pool/Supervisor.h"

#include <condition_variable>
#include <map>

namespace kiln {

/// Merges concurrent compiles of one key, each on a thread of its own, so that
/// a caller who leaves takes nothing from the others. Thread-safe.
class SingleFlight {
public:
  /// One compile, as the thread that runs it sees it.
  class Flight {
  public:
    void setPhase(const std::string &name);
    /// Whether the last waiter has left.
    bool isAbandoned();
    /// Wakes the waiters. If `lingers`, later callers get this product too,
    /// until the work returns; that covers the time that storing it takes.
    void finish(absl::StatusOr<Product> outcome, bool lingers);

  private:
    friend SingleFlight;
    std::mutex mutex;
    std::condition_variable finished;
    std::string phase = "queued";
    std::optional<absl::StatusOr<Product>> product;
    unsigned waiters = 0;
    bool isOpen = true;
  };

  /// A caller's interest in a flight, for as long as it is kept.
  class Seat {
  public:
    Seat(std::shared_ptr<Flight> flight, v1::Origin origin)
        : flight(std::move(flight)), origin(origin) {}
    Seat(const Seat &) = delete;
    ~Seat();

    /// Returns nothing, and sets `phase`, if the compile is still under way.
    std::optional<absl::StatusOr<Product>>
    await(std::chrono::milliseconds timeout, std::string &phase);

  private:
    std::shared_ptr<Flight> flight;
    v1::Origin origin;
  };

  /// It must call `finish`.
  using Work = std::function<void(Flight &)>;

  /// Waits for all work to return.
  ~SingleFlight();

  /// Joins the flight of `key`. If there is none it starts `work`, or without
  /// `work` returns null. An empty key shares with nobody.
  std::unique_ptr<Seat> join(const std::string &key, Work work = nullptr);
  bool isIdle();

private:
  std::mutex mutex;
  std::condition_variable landed;
  std::map<std::string, std::shared_ptr<Flight>> flights;
  unsigned threads = 0;
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_SINGLEFLIGHT_H
