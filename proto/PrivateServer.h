#ifndef KILN_PROTO_PRIVATESERVER_H
#define KILN_PROTO_PRIVATESERVER_H

#include "proto/Address.h"

#include <filesystem>

namespace kiln {

/// kilnd's exit code when another server holds its socket.
inline constexpr int kExitSocketTaken = 75;

/// `$KILN_CACHE_DIR`, or else `kiln` in the user's cache directory.
std::filesystem::path defaultCacheDirectory();

/// The directory of the running program.
std::filesystem::path ownProgramDirectory();

/// The socket of the user's private server for one cache and one build of the
/// programs, so that a rebuilt kiln never reaches an older server. Creates the
/// socket's directory, and fails if anyone else could have put a socket there.
absl::StatusOr<Address>
privateServerAddress(const std::filesystem::path &programDirectory,
                     const std::filesystem::path &cacheDirectory);

} // namespace kiln

#endif // KILN_PROTO_PRIVATESERVER_H
