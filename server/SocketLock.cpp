#include "server/SocketLock.h"

#include "proto/UnixSocket.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

/// Whether `path` still names `file`.
bool isAt(const Descriptor &file, const std::string &path) {
  struct stat opened, named;
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
}

} // namespace

absl::StatusOr<std::unique_ptr<SocketLock>>
SocketLock::acquire(const Address &address) {
  absl::Status taken =
      absl::AlreadyExistsError("another server has " + address.text());
  std::string path = address.lockPath();
  Descriptor file;
  // The last holder may unlink the file between the open and the lock.
  do {
    file = Descriptor(
        open(path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!file)
      return systemError("create " + path);
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0)
      return errno == EWOULDBLOCK ? taken : systemError("lock " + path);
  } while (!isAt(file, path));

  auto lock = std::make_unique<SocketLock>();
  lock->path = path;
  lock->file = std::move(file);
  if (connectToSocket(address.socketPath).ok())
    return taken;
  return lock;
}

SocketLock::~SocketLock() {
  // A file with something in it is not ours.
  if (isAt(file, path) && lseek(file.get(), 0, SEEK_END) == 0)
    unlink(path.c_str());
}

} // namespace kiln
