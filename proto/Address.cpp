#include "proto/Address.h"

#include "proto/Digest.h"
#include "proto/UnixSocket.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <arpa/inet.h>
#include <filesystem>

namespace kiln {

absl::StatusOr<Address> Address::parse(std::string_view text) {
  auto invalid = [&](const std::string &reason) {
    return absl::InvalidArgumentError("the address '" + std::string(text) +
                                      "' " + reason);
  };
  Address address;
  if (text.starts_with("unix:")) {
    std::error_code error;
    address.socketPath =
        std::filesystem::absolute(text.substr(5), error).lexically_normal();
    if (error)
      return invalid("names no path");
    if (address.descriptorSocketPath().size() > kMaxSocketPathBytes)
      return invalid("has a path that is too long for a socket");
    return address;
  }

  size_t colon = text.rfind(':');
  address.host = text.substr(0, colon);
  bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (colon == std::string_view::npos || address.host.empty() ||
      address.host.find_first_of(bracketed ? "/?#@ " : "/?#@ :%") !=
          std::string::npos ||
      !absl::SimpleAtoi(std::string(text.substr(colon + 1)), &address.port) ||
      address.port < 0 || address.port > 65535)
    return invalid("is neither unix:PATH nor HOST:PORT");
  return address;
}

bool Address::isLocal() const {
  in_addr number;
  if (inet_pton(AF_INET, host.c_str(), &number) == 1)
    return ntohl(number.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return isUnix() || host == "localhost" || host == "[::1]";
}

std::string Address::text() const {
  return isUnix() ? "unix:" + socketPath : host + ":" + std::to_string(port);
}

std::string Address::uri() const {
  // The scheme keeps a host called `unix` or `ipv4` from being taken for one.
  if (!isUnix())
    return "dns:///" + text();
  std::string uri = "unix:";
  for (char c : socketPath)
    if (absl::ascii_isalnum(c) || c == '/')
      uri += c;
    else
      uri += "%" + toHex({&c, 1});
  return uri;
}

} // namespace kiln
