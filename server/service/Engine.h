#ifndef KILN_SERVER_SERVICE_ENGINE_H
#define KILN_SERVER_SERVICE_ENGINE_H

#include "server/cache/SharedCache.h"
#include "server/pool/Scheduler.h"
#include "server/service/Settings.h"
#include "server/service/SingleFlight.h"

#include <shared_mutex>

namespace kiln {

/// Turns tasks into products by the cheapest way: the disk cache, an equal
/// compile under way, the shared cache, or a worker. Thread-safe.
class Engine {
public:
  /// The calling client, as a blocked call sees it.
  struct Caller {
    /// Fetches `Task::module`. It is called only if the product is not known.
    std::function<absl::Status(Task &)> fetchModule;
    /// Called about every 20 ms of waiting. False means that the client has
    /// left.
    std::function<bool(const std::string &phase)> isStillWaiting;
  };

  /// Blocks until the first worker has started.
  static absl::StatusOr<std::unique_ptr<Engine>>
  create(const Settings &settings, Metrics &metrics);

  std::string compilerId() { return pool.compiler()->compiler_id(); }
  absl::StatusOr<Product> produce(Task task, const Caller &caller);

  /// Fills in all that concerns the compiler, the load and the cache.
  v1::ServerInfo describe();
  DiskCache::Usage clearCache();
  /// Whether nothing is being compiled or stored.
  bool isIdle() { return flights.isIdle(); }

private:
  Engine(const Settings &settings, Metrics &metrics);

  std::optional<absl::StatusOr<Product>> findKnown(const std::string &key,
                                                   const Caller &caller);
  std::optional<Product> findOnDisk(const std::string &key);
  absl::StatusOr<Product> findShared(const std::string &key);
  void fly(const Task &task, const std::string &key,
           SingleFlight::Flight &flight);
  void store(const std::string &key, const Product &product);

  const Settings &settings;
  Metrics &metrics;
  WorkerPool pool;
  DiskCache disk;
  std::unique_ptr<SharedCache> shared;
  Scheduler scheduler;
  Supervisor supervisor;
  /// Shared by stores, so that clearing also removes what was just answered.
  std::shared_mutex storing;
  SingleFlight flights;
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_ENGINE_H
