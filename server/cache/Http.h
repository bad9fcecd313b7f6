#ifndef KILN_SERVER_CACHE_HTTP_H
#define KILN_SERVER_CACHE_HTTP_H

#include <absl/status/statusor.h>

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace kiln {

/// GET and PUT below one URL, over connections that it keeps. It follows no
/// redirect, uses no proxy, and gives up on a peer that stalls. Thread-safe.
///
/// A 404 is `NotFound`. An outage, which is no answer or a 502 to 504, is
/// `Unavailable`. Any other failure is `FailedPrecondition`.
class HttpClient {
public:
  /// `url` may hold `USER:PASSWORD@`, which no error repeats.
  static absl::StatusOr<std::unique_ptr<HttpClient>> create(std::string url);
  ~HttpClient();

  /// Takes the next bytes of a body, or returns false to give up.
  using Sink = std::function<bool(std::string_view)>;
  /// Fills the start of the buffer and returns how much; 0 gives up.
  using Source = std::function<size_t(std::span<char>)>;

  absl::Status get(const std::string &path, Sink sink);
  absl::Status put(const std::string &path, uint64_t size, Source source);

private:
  absl::Status perform(const std::string &path, Sink sink, Source source,
                       uint64_t size);

  std::string base;
  std::mutex mutex;
  std::vector<void *> idleHandles;
};

} // namespace kiln

#endif // KILN_SERVER_CACHE_HTTP_H
