#ifndef KILN_SERVER_POOL_SUPERVISOR_H
#define KILN_SERVER_POOL_SUPERVISOR_H

#include "proto/Blob.h"
#include "server/cache/DiskCache.h"
#include "server/pool/WorkerPool.h"

#include <functional>

namespace kiln {

/// A result, and its artifact apart from it.
struct Product {
  v1::CompileResult result;
  Blob artifact;
};

/// One compile, as the server has admitted it.
struct Task {
  /// Normalized.
  v1::CompileOptions options;
  /// The compiler that the key names.
  std::string compilerId;
  /// The namespace of the caller's credential.
  std::string tenant;
  /// Whose turn it takes in the queue.
  std::string client;
  bool usesCache = true;

  Blob module;
  /// Empty if it is not known yet, and unless `usesCache`.
  std::string moduleDigest;
  /// The module is the client's own file, which may change.
  bool moduleIsBorrowed = false;
  /// Of a borrowed module, as it was when it had `moduleDigest`.
  std::vector<uint64_t> fingerprints;
};

/// Runs compiles in workers: answers their questions, holds them to the limits,
/// and turns their deaths into diagnostics. Thread-safe.
class Supervisor {
public:
  /// The compile's side of whoever waits for it.
  struct Audience {
    std::function<void(const std::string &)> onPhase;
    std::function<bool()> hasLeft;
  };

  Supervisor(WorkerPool &pool, DiskCache &cache, Metrics &metrics,
             v1::Limits limits, unsigned cpus)
      : pool(pool), cache(cache), metrics(metrics), limits(std::move(limits)),
        cpus(cpus) {}

  /// Blocks. Kills the worker, and is `Cancelled`, once the audience has left.
  absl::StatusOr<Product> run(const Task &task, const Audience &audience);
  unsigned running() const { return runningCount; }

private:
  class Session;

  WorkerPool &pool;
  DiskCache &cache;
  Metrics &metrics;
  const v1::Limits limits;
  const unsigned cpus;
  std::atomic<unsigned> runningCount = 0;
};

} // namespace kiln

#endif // KILN_SERVER_POOL_SUPERVISOR_H
