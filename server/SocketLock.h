#ifndef KILN_SERVER_SOCKETLOCK_H
#define KILN_SERVER_SOCKETLOCK_H

#include "proto/Address.h"
#include "proto/Descriptor.h"

namespace kiln {

/// The right to listen on a Unix socket, for as long as it is kept. Without it,
/// gRPC would unlink a living server's socket and take its place.
class SocketLock {
public:
  /// `AlreadyExists` if another kilnd holds it, or any program listens there.
  static absl::StatusOr<std::unique_ptr<SocketLock>>
  acquire(const Address &address);
  ~SocketLock();

private:
  std::string path;
  Descriptor file;
};

} // namespace kiln

#endif // KILN_SERVER_SOCKETLOCK_H
