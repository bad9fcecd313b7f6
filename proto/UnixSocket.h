#ifndef KILN_PROTO_UNIXSOCKET_H
#define KILN_PROTO_UNIXSOCKET_H

#include "proto/Descriptor.h"

#include <absl/status/statusor.h>

#include <chrono>
#include <string>

namespace kiln {

/// The longest path that a Unix socket can have.
inline constexpr size_t kMaxSocketPathBytes = 107;

absl::StatusOr<Descriptor> connectToSocket(const std::string &path);
/// Fails if anything is at `path` already.
absl::StatusOr<Descriptor> listenOnSocket(const std::string &path);
/// Makes each send and receive on `socket` fail after waiting this long.
void setSocketTimeout(int socket, std::chrono::seconds timeout);

/// One message on a Unix stream socket: a 32-bit length, that many bytes, and
/// perhaps an open file.
struct Frame {
  std::string bytes;
  Descriptor file;
};

inline constexpr size_t kMaxFrameBytes = 256 << 20;

/// Blocks. The receiver gets its own descriptor of `file`, unless that is -1.
absl::Status sendFrame(int socket, std::string_view bytes, int file = -1);
/// Blocks. The peer need not be trusted: memory grows only as bytes arrive.
absl::StatusOr<Frame> receiveFrame(int socket);

} // namespace kiln

#endif // KILN_PROTO_UNIXSOCKET_H
