#ifndef KILN_SERVER_POOL_WORKERPOOL_H
#define KILN_SERVER_POOL_WORKERPOOL_H

#include "server/pool/WorkerProcess.h"
#include "server/telemetry/Metrics.h"

#include <mutex>
#include <optional>

namespace kiln {

/// Keeps workers warm between compiles. It starts them as they are needed, and
/// leaves it to the scheduler how many run at once. Thread-safe.
///
/// A worker serves one tenant all its life, so whatever one tenant's module
/// does to it cannot reach another's.
class WorkerPool {
public:
  WorkerPool(std::filesystem::path program, uint64_t memoryBytes,
             unsigned maxIdle, Metrics &metrics)
      : program(std::move(program)), memoryBytes(memoryBytes), maxIdle(maxIdle),
        metrics(metrics) {}

  /// Starts the first worker and waits for it. Call it before all else.
  absl::Status start();
  /// What the newest worker said of itself. It changes if the program on disk
  /// is replaced under a running server.
  std::shared_ptr<const worker::Hello> compiler();

  /// Returns a live worker that has said hello. Blocks while one loads.
  absl::StatusOr<std::unique_ptr<WorkerProcess>>
  take(const std::string &tenant);
  /// Keeps `worker`, unless it has grown too much.
  void giveBack(std::unique_ptr<WorkerProcess> worker,
                const std::string &tenant);
  /// Kills `worker`, and starts another if none is left waiting.
  void replace(std::unique_ptr<WorkerProcess> worker);

private:
  struct Idle {
    std::unique_ptr<WorkerProcess> worker;
    /// Unset until it has compiled.
    std::optional<std::string> tenant;
  };

  absl::StatusOr<std::unique_ptr<WorkerProcess>> spawn();
  std::unique_ptr<WorkerProcess> takeIdle(const std::string &tenant);
  void keep(Idle worker);

  const std::filesystem::path program;
  const uint64_t memoryBytes;
  const unsigned maxIdle;
  Metrics &metrics;

  std::mutex mutex;
  /// The last is the warmest.
  std::vector<Idle> idle;
  std::shared_ptr<const worker::Hello> newest;
};

} // namespace kiln

#endif // KILN_SERVER_POOL_WORKERPOOL_H
