#ifndef KILN_CLIENT_AUTOSTART_H
#define KILN_CLIENT_AUTOSTART_H

#include "proto/Address.h"

#include <filesystem>

namespace kiln {

/// The user's private server: where it is, and how to start it. Thread-safe.
class Autostart {
public:
  /// Empty directories mean the defaults that `ClientOptions` describes.
  static absl::StatusOr<Autostart> locate(std::filesystem::path programs,
                                          std::filesystem::path cache);

  const Address &address() const { return socket; }
  bool isListening() const;
  /// Blocks until the server listens. Of any number of processes that call at
  /// once, one starts it. It inherits no descriptor, no directory, no signal
  /// setting, and of the environment only `KILND_*` and `LD_LIBRARY_PATH`.
  absl::Status start() const;
  /// Blocks while the server is alive.
  void awaitExit() const;

private:
  /// Returns the wait status of `kilnd --detach`.
  absl::StatusOr<int> runDaemon(int log) const;

  std::filesystem::path programs, cache;
  Address socket;
};

} // namespace kiln

#endif // KILN_CLIENT_AUTOSTART_H
