#ifndef KILN_SERVER_DAEMON_H
#define KILN_SERVER_DAEMON_H

#include "server/service/Settings.h"

#include <functional>

namespace kiln {

/// Listens, calls `onListening`, and serves until SIGTERM, SIGINT, `Shutdown`
/// or the idle time; then lets the calls in progress finish. Call it before any
/// thread has started.
absl::Status serve(const Settings &settings,
                   const std::function<void()> &onListening);

/// Asks the standard health service at `address`, without TLS.
absl::Status checkHealth(const Address &address);

} // namespace kiln

#endif // KILN_SERVER_DAEMON_H
