#ifndef KILN_CLIENT_CLIENT_H
#define KILN_CLIENT_CLIENT_H

#include "kiln/v1/kiln.pb.h"

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kiln {

/// Which servers to use, and how to reach them.
struct ClientOptions {
  /// Each is `unix:PATH`, `HOST:PORT` or `tls://HOST:PORT`. A module goes to
  /// the same server each time, and to the next one if that fails. Empty means
  /// the private local server, which starts on demand.
  std::vector<std::string> servers;
  /// Uses the private local server when none of `servers` answers.
  bool fallbackToLocal = false;

  /// A bearer token. It is never sent in clear beyond this machine.
  std::string token;
  /// PEM files. With any of them, every `HOST:PORT` uses TLS. Without `tlsCa`,
  /// the system's authorities vouch for the server.
  std::filesystem::path tlsCa, tlsCertificate, tlsKey;

  /// The private server's cache. Empty means `$KILN_CACHE_DIR`, or else `kiln`
  /// in the user's cache directory. Each directory has a server of its own.
  std::filesystem::path cacheDirectory;
  /// Holds `kilnd` and `kiln-worker`. Empty means this program's directory if
  /// they are there, or else the first directory of `$PATH` that has them.
  std::filesystem::path programDirectory;

  /// How long to keep retrying servers that are overloaded.
  std::chrono::milliseconds overloadPatience = std::chrono::minutes(5);
  /// Told, in a sentence for the user, of each failover and fall-back.
  std::function<void(std::string_view)> onNotice;
};

/// How far a compile has come.
struct Progress {
  enum class Stage { Upload, Compile, Download };
  Stage stage = Stage::Compile;
  /// Bytes, for an upload or a download.
  uint64_t done = 0, total = 0;
  /// For a compile: `queued`, or the compiler's phase.
  std::string_view phase;
};

/// One compile. The caller keeps what it names alive and open during the call.
struct CompileJob {
  /// The module's bytes, or the descriptor of a regular file that holds them.
  /// A descriptor is faster: a local server reads the file itself.
  std::variant<std::string_view, int> module;
  /// Here `cpus` may be just `native`, and empty means that too.
  v1::CompileOptions options;
  v1::RequestPolicy policy;
  /// The descriptor of an empty file or a pipe, which gets the artifact. With
  /// -1, the artifact comes in `CompileResult::artifact`.
  int output = -1;

  /// Limits the whole call, retries included. Zero means no limit.
  std::chrono::milliseconds timeout{0};
  /// Setting it, even from a signal handler, cancels the compile on the server.
  const std::atomic<bool> *cancelled = nullptr;
  /// Runs on the calling thread.
  std::function<void(const Progress &)> onProgress;
};

/// One server's answer to a question that all were asked.
template <typename T> struct ServerAnswer {
  std::string address;
  absl::StatusOr<T> answer;
};

/// Calls kiln's servers, over one connection to each. Thread-safe; calls block.
///
/// A rejected program is a result. A status means that the call went unserved:
/// `InvalidArgument` is the caller's fault, `Cancelled` follows `cancelled`,
/// `Internal` is a fault in kiln, and any other is the service's.
class Client {
public:
  /// Checks the options, and connects to nothing yet.
  static absl::StatusOr<Client> create(ClientOptions options);
  Client(Client &&) noexcept;
  Client &operator=(Client &&) noexcept;
  ~Client();

  /// Retries and fails over as needed. After a status, `job.output` may hold
  /// part of an artifact.
  absl::StatusOr<v1::CompileResult> compile(const CompileJob &job);

  /// Unless `startLocal`, a private server that is not running is `NotFound`.
  std::vector<ServerAnswer<v1::ServerInfo>> serverInfo(bool startLocal);
  std::vector<ServerAnswer<v1::ClearCacheResponse>> clearCache();
  /// Returns once a private server has exited; `NotFound` if none was running.
  std::vector<ServerAnswer<v1::ShutdownResponse>> shutdown();

private:
  struct State;
  explicit Client(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace kiln

#endif // KILN_CLIENT_CLIENT_H
