#ifndef KILN_TESTS_SERVER_HARNESS_H
#define KILN_TESTS_SERVER_HARNESS_H

// Runs real servers, on loopback and with the stand-in compiler, for tests.

#include "client/Client.h"
#include "proto/Blob.h"
#include "proto/Rpc.h"

#include <gmock/gmock.h>

#include <future>

namespace kiln::test {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using Result = absl::StatusOr<v1::CompileResult>;
using testing::HasSubstr;
using testing::Not;

std::string readFile(const fs::path &path);
void writeFile(const fs::path &path, std::string_view bytes);
Descriptor openFile(const fs::path &path);
/// `start`, and then seeded noise, to three chunks and a bit.
std::string largeModule(const std::string &start);
/// Polls `condition`, and is false only after a long time.
bool eventually(const std::function<bool()> &condition);
/// A process that has not exited; a zombie has.
bool isRunning(pid_t pid);
std::vector<pid_t> childrenOf(pid_t pid);
/// A loopback port that nothing listens on. It stays bound, so that the kernel
/// gives it to nobody else, but a server that asks for it can have it.
int freePort();

/// A new directory, removed with this object.
struct TemporaryDirectory {
  TemporaryDirectory();
  ~TemporaryDirectory();
  fs::path operator/(const fs::path &name) const { return path / name; }
  fs::path path;
};

/// A child process, killed with this object.
class Process {
public:
  /// `environment` holds `NAME=VALUE`, in addition to this process's.
  explicit Process(const Arguments &command, const Arguments &environment = {});
  ~Process();

  pid_t pid() const { return child; }
  /// Standard output and standard error, so far.
  std::string output() const { return readFile(directory / "output"); }
  /// Returns the exit code, or -1 after a signal.
  int wait();

private:
  TemporaryDirectory directory;
  pid_t child = 0;
  std::optional<int> exitCode;
};

/// A kilnd on a Unix socket and a loopback port, with a cache of its own. It
/// must exit cleanly at the end, unless the test has killed it.
class Server {
public:
  explicit Server(Arguments flags = {}, Arguments environment = {});
  ~Server() { stop(); }

  void start();
  void stop();
  void killNow();

  Client client(ClientOptions options = {}) const;
  std::unique_ptr<v1::CompileService::Stub> stub() const;
  Result compileInline(const v1::CompileInlineRequest &request) const;
  v1::ServerInfo info() const;
  std::vector<fs::path> entries() const;
  /// Waits until a worker compiles `hold`, and returns all that do.
  std::vector<pid_t> awaitHeldWorkers() const;
  void releaseHeld() const;

  TemporaryDirectory directory;
  std::string unixAddress, tcpAddress;
  std::optional<Process> process;

private:
  Arguments flags, environment;
};

Client clientOf(ClientOptions options);
/// A job for one fixed CPU. It borrows `module`.
CompileJob jobFor(std::variant<std::string_view, int> module);
/// Compiles on another thread. `job.module` must outlive that.
std::future<Result> compileLater(Client &client, const CompileJob &job);

/// Expects the artifact `expected`, and returns its origin.
v1::Origin expectArtifact(const Result &result, std::string_view expected);
/// Compiles `module`, expects it back, and returns the origin.
v1::Origin expectEcho(Client &client, std::string_view module);

// NOLINTNEXTLINE(readability-identifier-naming): as gmock names its matchers
MATCHER_P2(Fails, code, text, "") {
  *result_listener << arg.status().ToString();
  return arg.status().code() == code &&
         arg.status().message().find(text) != absl::string_view::npos;
}

} // namespace kiln::test

#endif // KILN_TESTS_SERVER_HARNESS_H
