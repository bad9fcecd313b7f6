#include "proto/UnixSocket.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace kiln {
namespace {

/// Room for one descriptor's control message, and no more: the kernel closes
/// those that do not fit.
struct alignas(cmsghdr) Control {
  char bytes[CMSG_LEN(sizeof(int))] = {};
};

absl::StatusOr<Descriptor>
openSocket(const std::string &path, const std::string &action,
           int (*attach)(int, const sockaddr *, socklen_t)) {
  sockaddr_un address{AF_UNIX};
  if (path.size() > kMaxSocketPathBytes)
    return absl::InvalidArgumentError("the socket path is too long: " + path);
  path.copy(address.sun_path, kMaxSocketPathBytes);
  Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!result || TEMP_FAILURE_RETRY(attach(
                     result.get(), reinterpret_cast<sockaddr *>(&address),
                     sizeof address)) != 0)
    return systemError(action + " " + path);
  return result;
}

/// Fills `buffer`, and keeps a descriptor that comes with it in `file`.
absl::Status receiveAll(int socket, std::span<char> buffer, Descriptor &file) {
  while (!buffer.empty()) {
    Control control;
    iovec part{buffer.data(), buffer.size()};
    msghdr message{.msg_iov = &part,
                   .msg_iovlen = 1,
                   .msg_control = &control,
                   .msg_controllen = sizeof control.bytes};
    ssize_t count =
        TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (count < 0)
      return systemError("receive");
    if (count == 0)
      return absl::UnavailableError("the peer hung up");
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS) {
      int number;
      std::memcpy(&number, CMSG_DATA(header), sizeof number);
      file = Descriptor(number);
    }
    buffer = buffer.subspan(count);
  }
  return absl::OkStatus();
}

} // namespace

absl::StatusOr<Descriptor> connectToSocket(const std::string &path) {
  return openSocket(path, "connect to", connect);
}

absl::StatusOr<Descriptor> listenOnSocket(const std::string &path) {
  absl::StatusOr<Descriptor> result = openSocket(path, "bind", bind);
  if (result.ok() && listen(result->get(), SOMAXCONN) != 0)
    return systemError("listen on " + path);
  return result;
}

void setSocketTimeout(int socket, std::chrono::seconds timeout) {
  timeval time{timeout.count(), 0};
  for (int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket, SOL_SOCKET, option, &time, sizeof time);
}

absl::Status sendFrame(int socket, std::string_view bytes, int file) {
  if (bytes.size() > kMaxFrameBytes)
    return absl::OutOfRangeError("the frame is too large");
  uint32_t size = bytes.size();
  std::string frame(reinterpret_cast<char *>(&size), sizeof size);
  frame += bytes;

  Control control;
  iovec part{frame.data(), frame.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  if (file >= 0) {
    message.msg_control = &control;
    message.msg_controllen = sizeof control.bytes;
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = {sizeof control.bytes, SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &file, sizeof file);
  }
  while (part.iov_len > 0) {
    ssize_t count = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
    if (count < 0)
      return systemError("send");
    part = {static_cast<char *>(part.iov_base) + count, part.iov_len - count};
    message.msg_controllen = 0;
  }
  return absl::OkStatus();
}

absl::StatusOr<Frame> receiveFrame(int socket) {
  Frame frame;
  uint32_t size = 0;
  absl::Status status = receiveAll(
      socket, {reinterpret_cast<char *>(&size), sizeof size}, frame.file);
  if (status.ok() && size > kMaxFrameBytes)
    return absl::OutOfRangeError("the frame is too large");
  while (status.ok() && frame.bytes.size() < size) {
    size_t done = frame.bytes.size();
    frame.bytes.resize(std::min<size_t>(size, 2 * done + (64 << 10)));
    status =
        receiveAll(socket, std::span(frame.bytes).subspan(done), frame.file);
  }
  if (!status.ok())
    return status;
  return frame;
}

} // namespace kiln
