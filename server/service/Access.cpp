#include "server/service/Access.h"

#include "proto/Digest.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace kiln {
namespace {

constexpr size_t kMinTokenBytes = 16;

/// gRPC names a peer `ipv4:1.2.3.4:5`, `ipv6:%5B::1%5D:5` or `unix:`.
Address peerAddress(const std::string &peer) {
  if (peer.starts_with("unix"))
    return {.socketPath = "unix", .host = "unix"};
  return Address::parse(absl::StrReplaceAll(peer.substr(peer.find(':') + 1),
                                            {{"%5B", "["}, {"%5D", "]"}}))
      .value_or(Address());
}

} // namespace

absl::Status Access::readTokens(const std::string &path) {
  absl::StatusOr<std::string> text = readCredential(path);
  if (!text.ok())
    return text.status();
  int number = 0;
  for (absl::string_view line :
       absl::StrSplit(absl::StripPrefix(*text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#'))
      continue;
    if (words.size() != 2 || words[1].size() < kMinTokenBytes ||
        !std::ranges::all_of(words[0] + words[1], absl::ascii_isgraph) ||
        !tenantsByToken.emplace(hashFields({words[1]}), words[0]).second)
      return absl::InvalidArgumentError(
          absl::StrCat(path, ":", number,
                       ": expected a namespace and a new token of at least ",
                       kMinTokenBytes, " ASCII characters"));
  }
  if (!path.empty() && tenantsByToken.empty())
    return absl::InvalidArgumentError(path + " holds no token");
  return absl::OkStatus();
}

absl::Status Access::readTls(const Settings &settings) {
  auto key = readCredential(settings.tlsKey);
  auto certificate = readCredential(settings.tlsCertificate);
  auto authority = readCredential(settings.tlsClientCa);
  for (const auto *file : {&key, &certificate, &authority})
    if (!file->ok())
      return file->status();
  if (key->empty() && certificate->empty() && authority->empty())
    return absl::OkStatus();
  if (key->empty() || certificate->empty())
    return absl::InvalidArgumentError(
        "TLS needs both --tls-cert and --tls-key");
  // A client without a certificate gets as far as a clear `UNAUTHENTICATED`.
  tls.emplace(authority->empty()
                  ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                  : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  tls->pem_root_certs = *authority;
  tls->pem_key_cert_pairs = {{*key, *certificate}};
  return absl::OkStatus();
}

absl::StatusOr<Access> Access::create(const Settings &settings) {
  Access access;
  absl::Status status = access.readTokens(settings.tokenFile);
  status.Update(access.readTls(settings));
  if (!status.ok())
    return status;
  access.wantsCredentials =
      !settings.tokenFile.empty() || !settings.tlsClientCa.empty();
  for (const Address &address : settings.listen)
    if (!address.isLocal() && !settings.insecure &&
        !(access.tls && access.wantsCredentials))
      return absl::InvalidArgumentError(
          "listening on " + address.text() +
          " needs --tls-cert and --tls-key with --token-file or "
          "--tls-client-ca, or else --insecure");
  return access;
}

std::shared_ptr<grpc::ServerCredentials>
Access::credentialsFor(const Address &address) const {
  return tls && !address.isUnix() ? grpc::SslServerCredentials(*tls)
                                  : grpc::InsecureServerCredentials();
}

absl::StatusOr<Principal>
Access::identify(const grpc::ServerContext &context) const {
  Address peer = peerAddress(context.peer());
  if (!wantsCredentials)
    return Principal{"", peer.host, peer.isLocal()};

  std::string tenant;
  const auto &headers = context.client_metadata();
  if (auto header = headers.find("authorization"); header != headers.end()) {
    std::string value(header->second.data(), header->second.size());
    auto known = absl::StartsWithIgnoreCase(value, "Bearer ")
                     ? tenantsByToken.find(hashFields({value.substr(7)}))
                     : tenantsByToken.end();
    if (known == tenantsByToken.end())
      return absl::UnauthenticatedError("the server does not know this token");
    tenant = known->second;
  } else if (auto tlsPeer = context.auth_context()) {
    auto names = tlsPeer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
    if (names.size() == 1)
      tenant.assign(names[0].data(), names[0].size());
  }
  if (tenant.empty())
    return absl::UnauthenticatedError(
        "the server wants a token, or a client certificate with a common name");
  return Principal{tenant, peer.host, tenant == "admin"};
}

} // namespace kiln
