#include "server/cache/Http.h"

#include <curl/curl.h>

namespace kiln {
namespace {

constexpr long kConnectMillis = 2000;
constexpr long kStallSeconds = 5;
constexpr long kMinBytesPerSecond = 1000;
constexpr size_t kMaxIdleHandles = 16;

size_t onBody(char *bytes, size_t, size_t size, void *sink) {
  return (*static_cast<HttpClient::Sink *>(sink))({bytes, size}) ? size : 0;
}

size_t onRoom(char *buffer, size_t, size_t size, void *source) {
  size = (*static_cast<HttpClient::Source *>(source))({buffer, size});
  return size > 0 ? size : CURL_READFUNC_ABORT;
}

absl::Status toStatus(CURLcode code, long http) {
  std::string reason = http >= 300 ? "HTTP status " + std::to_string(http)
                                   : curl_easy_strerror(code);
  if (http == 404)
    return absl::NotFoundError(reason);
  if (http >= 502 && http <= 504)
    return absl::UnavailableError(reason);
  if (http >= 300 || code == CURLE_WRITE_ERROR ||
      code == CURLE_ABORTED_BY_CALLBACK)
    return absl::FailedPreconditionError(reason);
  return code == CURLE_OK ? absl::OkStatus() : absl::UnavailableError(reason);
}

} // namespace

absl::StatusOr<std::unique_ptr<HttpClient>>
HttpClient::create(std::string url) {
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    return absl::InvalidArgumentError(
        "the shared cache's URL must start with http:// or https://");
  curl_global_init(CURL_GLOBAL_DEFAULT);
  auto client = std::make_unique<HttpClient>();
  client->base = url.substr(0, url.find_last_not_of('/') + 1);
  return client;
}

HttpClient::~HttpClient() {
  for (CURL *handle : idleHandles)
    curl_easy_cleanup(handle);
}

absl::Status HttpClient::get(const std::string &path, Sink sink) {
  return perform(path, std::move(sink), nullptr, 0);
}

absl::Status HttpClient::put(const std::string &path, uint64_t size,
                             Source source) {
  return perform(
      path, [](std::string_view) { return true; }, std::move(source), size);
}

absl::Status HttpClient::perform(const std::string &path, Sink sink,
                                 Source source, uint64_t size) {
  std::unique_lock lock(mutex);
  if (idleHandles.empty())
    idleHandles.push_back(curl_easy_init());
  CURL *handle = idleHandles.back();
  idleHandles.pop_back();
  lock.unlock();

  curl_easy_setopt(handle, CURLOPT_URL, (base + path).c_str());
  curl_easy_setopt(handle, CURLOPT_PROXY, "");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, kConnectMillis);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, kMinBytesPerSecond);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, onBody);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &sink);
  if (source) {
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, curl_off_t(size));
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, onRoom);
    curl_easy_setopt(handle, CURLOPT_READDATA, &source);
  }
  CURLcode code = curl_easy_perform(handle);
  long http = 0;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &http);
  curl_easy_reset(handle);

  lock.lock();
  if (idleHandles.size() < kMaxIdleHandles)
    idleHandles.push_back(handle);
  else
    curl_easy_cleanup(handle);
  return toStatus(code, http);
}

} // namespace kiln
