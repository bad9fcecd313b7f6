#include "client/Connection.h"

#include "proto/UnixSocket.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace kiln {
namespace {

constexpr int kConnectMillis = 5'000;
constexpr std::chrono::seconds kAvoidTime(10);

absl::StatusOr<grpc::SslCredentialsOptions>
readTlsFiles(const ClientOptions &options) {
  if (options.tlsCertificate.empty() != options.tlsKey.empty())
    return absl::InvalidArgumentError(
        "a client certificate and its key go together");
  auto authority = readCredential(options.tlsCa);
  auto key = readCredential(options.tlsKey);
  auto certificate = readCredential(options.tlsCertificate);
  for (const auto *file : {&authority, &key, &certificate})
    if (!file->ok())
      return file->status();
  return grpc::SslCredentialsOptions{*authority, *key, *certificate};
}

} // namespace

absl::StatusOr<std::unique_ptr<Connection>>
Connection::toServer(std::string_view server, const ClientOptions &options) {
  bool wantsTls = server.starts_with("tls://");
  absl::StatusOr<Address> address =
      Address::parse(server.substr(wantsTls ? 6 : 0));
  if (!address.ok())
    return address.status();

  auto connection = std::make_unique<Connection>();
  connection->target = *address;
  connection->token = options.token;
  if (!address->isUnix() &&
      (wantsTls || !options.tlsCa.empty() || !options.tlsCertificate.empty() ||
       !options.tlsKey.empty())) {
    auto tls = readTlsFiles(options);
    if (!tls.ok())
      return tls.status();
    connection->tls = *tls;
  }
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph))
    return absl::InvalidArgumentError(
        "the token holds a space or a character that is not ASCII");
  if (!options.token.empty() && !connection->tls && !address->isLocal())
    return absl::InvalidArgumentError(
        "the token would travel in clear to " + address->text() +
        "; name the server as tls://" + address->text());
  return connection;
}

std::unique_ptr<Connection> Connection::toPrivateServer(Autostart autostart) {
  auto connection = std::make_unique<Connection>();
  connection->target = autostart.address();
  connection->starter = std::move(autostart);
  return connection;
}

std::shared_ptr<Connection::Stub> Connection::stub() {
  std::lock_guard lock(mutex);
  if (current)
    return current;
  keepGrpcRunning();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxFrameBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is the time that connecting may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectMillis);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  current = v1::CompileService::NewStub(grpc::CreateCustomChannel(
      target.uri(),
      tls ? grpc::SslCredentials(*tls) : grpc::InsecureChannelCredentials(),
      arguments));
  return current;
}

void Connection::authorize(grpc::ClientContext &context) const {
  if (!token.empty())
    context.AddMetadata("authorization", "Bearer " + token);
}

void Connection::markFailed() {
  std::lock_guard lock(mutex);
  current.reset();
  avoidUntil = std::chrono::steady_clock::now() + kAvoidTime;
}

bool Connection::hasFailedLately() {
  std::lock_guard lock(mutex);
  return std::chrono::steady_clock::now() < avoidUntil;
}

} // namespace kiln
