#ifndef KILN_PROTO_ADDRESS_H
#define KILN_PROTO_ADDRESS_H

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace kiln {

/// Where a server listens: a Unix socket, or a host and a port.
struct Address {
  /// Absolute. Empty for TCP.
  std::string socketPath;
  /// An IPv6 address keeps its brackets.
  std::string host;
  int port = 0;

  /// Takes `unix:PATH` or `HOST:PORT`.
  static absl::StatusOr<Address> parse(std::string_view text);

  bool isUnix() const { return !socketPath.empty(); }
  /// Whether traffic to it stays on this machine, judged without a look-up.
  bool isLocal() const;
  /// As `parse` takes it.
  std::string text() const;
  /// As gRPC takes it.
  std::string uri() const;

  /// Beside a Unix socket: where open files are exchanged for tickets. A frame
  /// with a file is answered by its ticket, and a ticket, once, by its file.
  std::string descriptorSocketPath() const { return socketPath + ".fd"; }
  /// Beside a Unix socket: the file that its server locks for its lifetime.
  std::string lockPath() const { return socketPath + ".lock"; }
};

} // namespace kiln

#endif // KILN_PROTO_ADDRESS_H
