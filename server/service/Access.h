#ifndef KILN_SERVER_SERVICE_ACCESS_H
#define KILN_SERVER_SERVICE_ACCESS_H

#include "proto/Rpc.h"
#include "server/service/Settings.h"

namespace kiln {

/// Who is calling.
struct Principal {
  /// The namespace that enters every key. Empty on a server without
  /// credentials.
  std::string tenant;
  /// The peer's address, without its port.
  std::string host;
  bool isAdministrator = false;
};

/// Decides who may connect and call. Thread-safe.
class Access {
public:
  /// Reads the credentials. Refuses settings that would expose the server.
  static absl::StatusOr<Access> create(const Settings &settings);

  /// TLS if there is a certificate, except on Unix sockets.
  std::shared_ptr<grpc::ServerCredentials>
  credentialsFor(const Address &address) const;
  absl::StatusOr<Principal> identify(const grpc::ServerContext &context) const;

private:
  absl::Status readTokens(const std::string &path);
  absl::Status readTls(const Settings &settings);

  std::optional<grpc::SslServerCredentialsOptions> tls;
  /// By the token's hash, so that a look-up's time tells nothing of the token.
  std::map<std::string, std::string> tenantsByToken;
  bool wantsCredentials = false;
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_ACCESS_H
