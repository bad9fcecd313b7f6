#ifndef KILN_CLIENT_CONNECTION_H
#define KILN_CLIENT_CONNECTION_H

#include "client/Autostart.h"
#include "client/Client.h"
#include "proto/Rpc.h"

#include <mutex>
#include <optional>

namespace kiln {

/// The way to one server. It connects on first use. Thread-safe.
class Connection {
public:
  using Stub = v1::CompileService::Stub;

  /// `server` is an element of `ClientOptions::servers`.
  static absl::StatusOr<std::unique_ptr<Connection>>
  toServer(std::string_view server, const ClientOptions &options);
  static std::unique_ptr<Connection> toPrivateServer(Autostart autostart);

  const Address &address() const { return target; }
  /// Set for the private server.
  const std::optional<Autostart> &autostart() const { return starter; }

  std::shared_ptr<Stub> stub();
  /// Adds the token, if there is one.
  void authorize(grpc::ClientContext &context) const;

  /// Drops the channel, so that the next call connects anew without waiting for
  /// gRPC's own backoff.
  void markFailed();
  bool hasFailedLately();

private:
  Address target;
  std::optional<Autostart> starter;
  std::optional<grpc::SslCredentialsOptions> tls;
  std::string token;

  std::mutex mutex;
  std::shared_ptr<Stub> current;
  std::chrono::steady_clock::time_point avoidUntil;
};

} // namespace kiln

#endif // KILN_CLIENT_CONNECTION_H
