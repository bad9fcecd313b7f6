#ifndef KILN_SERVER_POOL_WORKERPROCESS_H
#define KILN_SERVER_POOL_WORKERPROCESS_H

#include "ipc/worker.pb.h"
#include "proto/Descriptor.h"

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>

namespace kiln {

/// One kiln-worker, seen from kilnd, which does not trust it. Not thread-safe.
/// Destroying it kills the process.
class WorkerProcess {
public:
  /// Does not wait for the worker to load.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>>
  spawn(const std::filesystem::path &program, uint64_t memoryBytes);
  ~WorkerProcess() { stop(); }

  /// Waits for the worker's first message, unless it has come already.
  absl::Status awaitHello();
  const worker::Hello &hello() const { return greeting; }

  bool send(const worker::ToWorker &message, int file = -1);
  /// Whether `receive` has something to tell, even if only of the worker's end.
  bool poll(std::chrono::milliseconds timeout);
  /// False if the worker is gone, stuck in mid-frame or talking nonsense.
  bool receive(worker::FromWorker &message, Descriptor &file);

  /// Resident memory that no file backs.
  uint64_t privateBytes() const;
  /// The start of what it has printed since the last call. It may quote a
  /// module, so it is for that module's owner alone.
  std::string takeOutput();
  /// Kills the worker if it still lives, and returns its wait status.
  int stop();

private:
  pid_t pid = 0;
  int waitStatus = 0;
  Descriptor socket, output;
  worker::Hello greeting;
};

} // namespace kiln

#endif // KILN_SERVER_POOL_WORKERPROCESS_H
