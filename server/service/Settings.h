#ifndef KILN_SERVER_SERVICE_SETTINGS_H
#define KILN_SERVER_SERVICE_SETTINGS_H

#include "kiln/v1/kiln.pb.h"
#include "proto/Address.h"
#include "server/telemetry/Log.h"

#include <filesystem>
#include <optional>
#include <variant>

namespace kiln {

/// kilnd's exit code for wrong flags.
inline constexpr int kExitUsage = 2;

/// kilnd's flags, with the defaults worked out. `kilnd --help` explains each.
struct Settings {
  std::vector<Address> listen;
  std::optional<Address> metrics;
  std::optional<Address> checkHealth;
  bool detach = false;
  LogLevel logLevel = LogLevel::Info;
  unsigned idleSeconds = 0;
  unsigned drainSeconds = 25;
  unsigned stallSeconds = 60;

  std::string cacheDirectory;
  uint64_t cacheBytes = uint64_t(10) << 30;
  std::string sharedCacheUrl;
  bool sharedCacheReadOnly = false;

  std::string workerProgram;
  unsigned cpus = 1;
  unsigned workers = 1;
  unsigned queueLimit = 256;
  v1::Limits limits;
  /// For all uploaded modules together.
  uint64_t uploadBytes = 0;

  std::string tlsCertificate, tlsKey, tlsClientCa, tokenFile;
  bool insecure = false;
};

/// Reads flags, and `KILND_NAME` for each `--name` that is absent. Returns an
/// exit code instead, once it has printed the help or what is wrong.
std::variant<Settings, int> parseSettings(int argc, char **argv);

} // namespace kiln

#endif // KILN_SERVER_SERVICE_SETTINGS_H
