#include "client/Client.h"

#include "client/CompileCall.h"
#include "proto/Digest.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <random>

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Result = absl::StatusOr<v1::CompileResult>;

/// How often to go round servers that are down, or a module that changes.
constexpr int kMaxFailedRounds = 3;
constexpr auto kFirstBackoff = 50ms;
constexpr auto kMaxBackoff = 2000ms;
constexpr auto kQuestionTimeout = 60s;

absl::Status naming(const Connection &connection, const absl::Status &status) {
  return {status.code(),
          absl::StrCat(connection.autostart() ? "the local server"
                                              : connection.address().text(),
                       ": ", status.message())};
}

/// Whether another server, or a later attempt, might do better.
bool isWorthFailingOver(const absl::Status &status) {
  return absl::IsUnavailable(status) || absl::IsResourceExhausted(status) ||
         absl::IsFailedPrecondition(status);
}

/// Orders servers by rendezvous hash, so that all clients agree on a module's
/// server, and losing one server moves only that server's modules.
absl::StatusOr<std::vector<Connection *>>
rank(const std::vector<Connection *> &servers, CompileCall &call) {
  if (servers.size() == 1)
    return servers;
  absl::StatusOr<std::string> digest = call.moduleDigest();
  if (!digest.ok())
    return digest.status();
  if (digest->empty())
    digest = std::to_string(std::random_device()());
  std::vector<std::tuple<bool, std::string, Connection *>> scores;
  for (Connection *server : servers)
    scores.emplace_back(server->hasFailedLately(),
                        hashFields({*digest, server->address().text()}),
                        server);
  std::ranges::sort(scores);
  std::vector<Connection *> ranked;
  for (const auto &score : scores)
    ranked.push_back(std::get<Connection *>(score));
  return ranked;
}

/// One attempt, after starting the private server if it turns out to be down.
Result attemptOn(Connection &server, CompileCall &call) {
  auto attempt = [&] {
    Result result = call.attempt(server);
    if (absl::IsUnavailable(result.status()))
      server.markFailed();
    return result;
  };
  Result result = attempt();
  if (!absl::IsUnavailable(result.status()) || call.isHopeless() ||
      !server.autostart())
    return result;
  absl::Status started = server.autostart()->start();
  return started.ok() ? attempt() : started;
}

} // namespace

struct Client::State {
  ClientOptions options;
  std::vector<std::unique_ptr<Connection>> named;
  std::once_flag located;
  absl::StatusOr<std::unique_ptr<Connection>> local;

  absl::StatusOr<std::vector<Connection *>> privateServer() {
    std::call_once(located, [&] {
      auto autostart =
          Autostart::locate(options.programDirectory, options.cacheDirectory);
      if (autostart.ok())
        local = Connection::toPrivateServer(*autostart);
      else
        local = autostart.status();
    });
    if (!local.ok())
      return local.status();
    return std::vector{local->get()};
  }

  absl::StatusOr<std::vector<Connection *>> servers() {
    if (named.empty())
      return privateServer();
    std::vector<Connection *> all;
    for (const auto &server : named)
      all.push_back(server.get());
    return all;
  }

  void notify(const absl::Status &cause, const char *consequence) const {
    if (options.onNotice)
      options.onNotice(absl::StrCat(cause.message(), "; ", consequence));
  }

  /// Tries each server once. An overloaded server outranks one that is down,
  /// and that outranks one with the wrong compiler, as the reason to give.
  Result tryEach(const std::vector<Connection *> &servers, CompileCall &call) {
    absl::StatusOr<std::vector<Connection *>> ranked = rank(servers, call);
    if (!ranked.ok())
      return ranked.status();
    absl::Status reason, last;
    for (Connection *server : *ranked) {
      if (absl::IsUnavailable(last))
        notify(last, "trying another server");
      Result result = attemptOn(*server, call);
      if (result.ok() || call.isHopeless())
        return result;
      last = naming(*server, result.status());
      if (!isWorthFailingOver(last))
        return last;
      if (reason.ok() || absl::IsFailedPrecondition(reason) ||
          absl::IsResourceExhausted(last))
        reason = last;
    }
    return reason;
  }

  Result retry(const absl::StatusOr<std::vector<Connection *>> &servers,
               CompileCall &call) {
    if (!servers.ok())
      return servers.status();
    auto patienceEnd =
        std::chrono::steady_clock::now() + options.overloadPatience;
    int failedRounds = 0;
    Result result = absl::AbortedError("");
    for (auto backoff = kFirstBackoff;;
         backoff = std::min(2 * backoff, kMaxBackoff)) {
      absl::Status prepared =
          absl::IsAborted(result.status()) ? call.prepare() : absl::OkStatus();
      result = prepared.ok() ? tryEach(*servers, call) : prepared;
      const absl::Status &status = result.status();
      bool again =
          absl::IsResourceExhausted(status)
              ? std::chrono::steady_clock::now() < patienceEnd
              : (absl::IsUnavailable(status) || absl::IsAborted(status)) &&
                    ++failedRounds < kMaxFailedRounds;
      if (!again || call.isHopeless())
        return result;
      // Jitter keeps clients that were refused together from returning
      // together.
      auto jitter = backoff * (std::random_device()() % 100) / 100;
      if (absl::Status paused = call.pause(backoff / 2 + jitter); !paused.ok())
        return paused;
    }
  }

  template <typename Request, typename Answer>
  using Method = grpc::Status (Connection::Stub::*)(grpc::ClientContext *,
                                                    const Request &, Answer *);

  template <typename Request, typename Answer>
  static absl::StatusOr<Answer>
  ask(Connection &server, Method<Request, Answer> method, bool start) {
    if (const auto &autostart = server.autostart();
        autostart && !autostart->isListening()) {
      server.markFailed();
      absl::Status started =
          start ? autostart->start()
                : absl::NotFoundError("no local server is running");
      if (!started.ok())
        return started;
    }
    grpc::ClientContext context;
    server.authorize(context);
    context.set_deadline(std::chrono::system_clock::now() + kQuestionTimeout);
    Answer answer;
    absl::Status status =
        fromGrpc((*server.stub().*method)(&context, Request(), &answer));
    if (absl::IsUnavailable(status))
      server.markFailed();
    if (!status.ok())
      return status;
    return answer;
  }

  template <typename Request, typename Answer>
  std::vector<ServerAnswer<Answer>> askAll(Method<Request, Answer> method,
                                           bool start) {
    auto all = servers();
    if (!all.ok())
      return {{"the local server", all.status()}};
    std::vector<ServerAnswer<Answer>> answers;
    for (Connection *server : *all)
      answers.push_back(
          {server->address().text(), ask(*server, method, start)});
    return answers;
  }
};

Client::Client(std::unique_ptr<State> state) : state(std::move(state)) {}
Client::Client(Client &&) noexcept = default;
Client &Client::operator=(Client &&) noexcept = default;
Client::~Client() = default;

absl::StatusOr<Client> Client::create(ClientOptions options) {
  auto state = std::make_unique<State>();
  for (const std::string &server : options.servers) {
    auto connection = Connection::toServer(server, options);
    if (!connection.ok())
      return connection.status();
    state->named.push_back(std::move(*connection));
  }
  state->options = std::move(options);
  return Client(std::move(state));
}

Result Client::compile(const CompileJob &job) {
  CompileCall call(job);
  Result result = state->retry(state->servers(), call);
  if (!absl::IsUnavailable(result.status()) || call.isHopeless() ||
      !state->options.fallbackToLocal || state->named.empty())
    return result;
  state->notify(result.status(), "compiling locally");
  return state->retry(state->privateServer(), call);
}

std::vector<ServerAnswer<v1::ServerInfo>> Client::serverInfo(bool startLocal) {
  return state->askAll(&Connection::Stub::GetServerInfo, startLocal);
}

std::vector<ServerAnswer<v1::ClearCacheResponse>> Client::clearCache() {
  return state->askAll(&Connection::Stub::ClearCache, /*start=*/true);
}

std::vector<ServerAnswer<v1::ShutdownResponse>> Client::shutdown() {
  auto answers = state->askAll(&Connection::Stub::Shutdown, /*start=*/false);
  if (state->named.empty() && answers.front().answer.ok()) {
    Connection &server = **state->local;
    server.markFailed();
    server.autostart()->awaitExit();
  }
  return answers;
}

} // namespace kiln
