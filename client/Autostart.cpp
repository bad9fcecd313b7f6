#include "client/Autostart.h"

#include "proto/Blob.h"
#include "proto/PrivateServer.h"
#include "proto/UnixSocket.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Longer than a stopping server may drain.
constexpr auto kPredecessorPatience = 60s;
constexpr off_t kMaxLogBytes = 1 << 20;

absl::StatusOr<fs::path> findPrograms() {
  std::vector<std::string> candidates;
  if (const char *path = getenv("PATH"))
    candidates = absl::StrSplit(path, ':');
  candidates.insert(candidates.begin(), ownProgramDirectory());
  for (fs::path directory : candidates)
    if (directory.is_absolute() &&
        access((directory / "kilnd").c_str(), X_OK) == 0)
      return directory;
  return absl::UnavailableError(
      "there is no kilnd beside this program or on PATH; install the server, "
      "or name one in KILN_SERVER");
}

std::vector<char *> daemonEnvironment() {
  std::vector<char *> kept;
  for (char **entry = environ; *entry; ++entry)
    if (std::string_view text = *entry;
        text.starts_with("KILND_") || text.starts_with("LD_LIBRARY_PATH="))
      kept.push_back(*entry);
  kept.push_back(nullptr);
  return kept;
}

} // namespace

absl::StatusOr<Autostart> Autostart::locate(fs::path programs, fs::path cache) {
  if (programs.empty()) {
    absl::StatusOr<fs::path> found = findPrograms();
    if (!found.ok())
      return found.status();
    programs = *found;
  }
  Autostart result;
  std::error_code ignored;
  result.programs = fs::absolute(programs, ignored);
  result.cache =
      fs::absolute(cache.empty() ? defaultCacheDirectory() : cache, ignored);
  auto address = privateServerAddress(result.programs, result.cache);
  if (!address.ok())
    return address.status();
  result.socket = *address;
  return result;
}

bool Autostart::isListening() const {
  return connectToSocket(socket.socketPath).ok();
}

absl::StatusOr<int> Autostart::runDaemon(int log) const {
  std::string program = programs / "kilnd", address = socket.text();
  std::vector<const char *> arguments = {
      program.c_str(), "--detach",    "--listen",    address.c_str(),
      "--cache-dir",   cache.c_str(), "--log-level", "warning"};
  if (!getenv("KILND_IDLE_SECONDS"))
    arguments.push_back("--idle-seconds=600");
  arguments.push_back(nullptr);

  // A build waits until its pipes and its jobserver have no other holder.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&files, "/");

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID |
                                            POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETSIGMASK);
  pid_t child;
  int error = posix_spawn(&child, program.c_str(), &files, &attributes,
                          const_cast<char **>(arguments.data()),
                          daemonEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    errno = error;
    return systemError("run " + program);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

absl::Status Autostart::start() const {
  // The log doubles as the lock that starters take in turn.
  fs::path logPath = fs::path(socket.socketPath).replace_filename("kilnd.log");
  auto openLog = [&] {
    return Descriptor(
        open(logPath.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  };
  auto deadline = std::chrono::steady_clock::now() + kPredecessorPatience;
  while (true) {
    Descriptor lock = openLog(), log = openLog();
    if (!log || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)) != 0)
      return systemError("lock " + logPath.native());
    if (isListening())
      return absl::OkStatus();

    off_t logStart = lseek(log.get(), 0, SEEK_END);
    if (logStart > kMaxLogBytes && ftruncate(log.get(), 0) == 0)
      logStart = 0;
    absl::StatusOr<int> status = runDaemon(log.get());
    if (!status.ok() || *status == 0)
      return status.status();
    if (WEXITSTATUS(*status) != kExitSocketTaken ||
        std::chrono::steady_clock::now() > deadline) {
      off_t logEnd = std::max(logStart, lseek(log.get(), 0, SEEK_END));
      std::string output =
          Blob(std::move(log), logEnd).read(logStart).value_or("");
      absl::StripAsciiWhitespace(&output);
      return absl::UnavailableError("the local server did not start: " +
                                    output);
    }
    lock = Descriptor();
    std::this_thread::sleep_for(100ms);
  }
}

void Autostart::awaitExit() const {
  Descriptor lock(open(socket.lockPath().c_str(), O_RDONLY | O_CLOEXEC));
  TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_SH));
}

} // namespace kiln
