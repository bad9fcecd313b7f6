#include "server/pool/WorkerProcess.h"

#include "proto/UnixSocket.h"

#include <absl/strings/ascii.h>

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr auto kFrameTimeout = 30s;
constexpr size_t kMaxOutputBytes = 4096;

} // namespace

absl::StatusOr<std::unique_ptr<WorkerProcess>>
WorkerProcess::spawn(const std::filesystem::path &program,
                     uint64_t memoryBytes) {
  auto worker = std::make_unique<WorkerProcess>();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return systemError("create a socket pair");
  worker->socket = Descriptor(ends[0]);
  Descriptor theirSocket(ends[1]);
  setSocketTimeout(ends[0], kFrameTimeout);
  // Output beyond the pipe's capacity is lost, and blocks nobody.
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
    return systemError("create a pipe");
  worker->output = Descriptor(ends[0]);
  Descriptor theirOutput(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirSocket.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, theirOutput.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, theirOutput.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  std::string limit = std::to_string(memoryBytes);
  const char *arguments[] = {program.c_str(), limit.c_str(), nullptr};
  const char *libraries = getenv("LD_LIBRARY_PATH");
  std::string libraryPath =
      "LD_LIBRARY_PATH=" + std::string(libraries ? libraries : "");
  const char *environment[] = {libraryPath.c_str(), nullptr};
  // The worker inherits the blocked SIGINT and SIGTERM, so it outlasts a signal
  // to the whole group and finishes its compile while kilnd drains.
  int error = posix_spawn(&worker->pid, program.c_str(), &files, nullptr,
                          const_cast<char **>(arguments),
                          const_cast<char **>(environment));
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    worker->pid = 0;
    errno = error;
    return systemError("run " + program.native());
  }
  return worker;
}

absl::Status WorkerProcess::awaitHello() {
  if (!greeting.compiler_id().empty())
    return absl::OkStatus();
  worker::FromWorker message;
  Descriptor file;
  if (!receive(message, file) || message.hello().compiler_id().empty()) {
    stop();
    return absl::UnavailableError("kiln-worker did not start: " + takeOutput());
  }
  greeting = message.hello();
  return absl::OkStatus();
}

bool WorkerProcess::send(const worker::ToWorker &message, int file) {
  return sendFrame(socket.get(), message.SerializeAsString(), file).ok();
}

bool WorkerProcess::poll(std::chrono::milliseconds timeout) {
  pollfd readable{socket.get(), POLLIN};
  return ::poll(&readable, 1, timeout.count()) > 0;
}

bool WorkerProcess::receive(worker::FromWorker &message, Descriptor &file) {
  absl::StatusOr<Frame> frame = receiveFrame(socket.get());
  if (!frame.ok())
    return false;
  file = std::move(frame->file);
  return message.ParseFromString(frame->bytes);
}

uint64_t WorkerProcess::privateBytes() const {
  uint64_t total = 0, resident = 0, shared = 0;
  std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> total >>
      resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

std::string WorkerProcess::takeOutput() {
  std::string text(fcntl(output.get(), F_GETPIPE_SZ), '\0');
  text.resize(std::clamp<ssize_t>(read(output.get(), text.data(), text.size()),
                                  0, kMaxOutputBytes));
  absl::StripAsciiWhitespace(&text);
  for (char &c : text)
    if (!absl::ascii_isprint(c) && c != '\n')
      c = '?';
  return text;
}

int WorkerProcess::stop() {
  if (pid > 0) {
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &waitStatus, 0));
    pid = 0;
  }
  return waitStatus;
}

} // namespace kiln
