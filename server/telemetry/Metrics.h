#ifndef KILN_SERVER_TELEMETRY_METRICS_H
#define KILN_SERVER_TELEMETRY_METRICS_H

#include "proto/Address.h"

#include <functional>
#include <memory>

namespace kiln {

/// What the server counts. docs/operations.md lists the exported names.
enum class Count {
  Compiles,
  Hits,
  WorkerStarts,
  KernelHits,
  KernelMisses,
  CacheEvictions,
  CacheCorruptions,
  CacheWriteErrors,
  SharedCacheUploads,
  SharedCacheDrops,
  SharedCacheErrors,
};

/// The server's counters, and their export to Prometheus. Thread-safe.
class Metrics {
public:
  struct Gauge {
    std::string name, help;
    double value;
  };

  Metrics();
  ~Metrics();

  void add(Count count);
  uint64_t get(Count count) const;
  /// `result` is an outcome or a status; `origin` may be empty.
  void addRequest(const std::string &result, const std::string &origin,
                  double seconds);

  /// Serves `/metrics` over HTTP for as long as `server` is kept.
  struct Endpoint {
    std::shared_ptr<void> server;
    int port = 0;
  };
  /// `readGauges` runs on the endpoint's thread, at each scrape.
  absl::StatusOr<Endpoint>
  serve(const Address &address, std::function<std::vector<Gauge>()> readGauges);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kiln

#endif // KILN_SERVER_TELEMETRY_METRICS_H
