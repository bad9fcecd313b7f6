// The commands that ask servers about themselves.

#include "client/NativeCpu.h"
#include "client/cli/commands/Commands.h"
#include "client/cli/io/ExitCode.h"
#include "client/cli/io/Text.h"

#include <absl/strings/str_cat.h>

#include <set>

namespace kiln::cli {
namespace {

/// Prints what `describe` makes of each answer, and says why a server gave
/// none. A private server that is not running is no failure.
template <typename T, typename Describe>
absl::Status printAnswers(Session &session,
                          const std::vector<ServerAnswer<T>> &answers,
                          Describe describe) {
  ExitCode code = ExitCode::Done;
  std::string text;
  for (const auto &[address, answer] : answers) {
    if (answer.ok()) {
      text += (text.empty() ? "" : "\n") + describe(address, *answer);
    } else if (absl::IsNotFound(answer.status())) {
      absl::StrAppend(&text, answer.status().message(), "\n");
    } else {
      session.console.sayFailure(withContext(address, answer.status()));
      code = std::max(code, exitCodeOf(answer.status()));
    }
  }
  absl::Status status = failure(code);
  status.Update(printData(text));
  return status;
}

/// The answers of the servers that are up, of which there must be one.
absl::StatusOr<std::vector<v1::ServerInfo>> runningServers(Session &session) {
  std::vector<v1::ServerInfo> running;
  absl::Status firstFailure;
  for (const auto &[address, answer] :
       session.client.serverInfo(/*startLocal=*/true)) {
    if (answer.ok())
      running.push_back(*answer);
    else
      firstFailure.Update(withContext(address, answer.status()));
  }
  if (running.empty())
    return firstFailure;
  return running;
}

Table cacheTable(const std::string &address, const v1::ServerInfo &info) {
  const v1::CacheInfo &cache = info.cache();
  Table table{{{"server", address},
               {"requests", absl::StrCat(countOf(info.hits(), "hit"), ", ",
                                         countOf(info.compiles(), "compile"))},
               {"cache", absl::StrCat(countOf(cache.entries(), "item"), ", ",
                                      formatBytes(cache.bytes()), " of ",
                                      formatBytes(cache.capacity_bytes()))}},
              "ll"};
  if (!cache.directory().empty())
    table.rows.push_back({"directory", cache.directory()});
  return table;
}

std::string describeServer(const std::string &address,
                           const v1::ServerInfo &info) {
  const v1::Limits &limits = info.limits();
  Table table = cacheTable(address, info);
  table.rows.insert(
      table.rows.begin() + 1,
      {{"version", info.version()},
       {"compiler", info.compiler_id()},
       {"pid", absl::StrCat(info.pid())},
       {"uptime", absl::StrCat(info.uptime_seconds(), " s")},
       {"workers", absl::StrCat(info.workers(), ", with ", info.running(),
                                " running and ", info.queued(), " queued")},
       {"limits",
        absl::StrCat("module ", formatBytes(limits.module_bytes()),
                     ", artifact ", formatBytes(limits.artifact_bytes()),
                     ", memory ", formatBytes(limits.memory_bytes()), ", time ",
                     limits.seconds(), " s")}});
  return table.format();
}

absl::Status printCompilerIds(Session &session) {
  absl::StatusOr<std::vector<v1::ServerInfo>> servers = runningServers(session);
  if (!servers.ok())
    return servers.status();
  std::set<std::string> ids;
  std::string text;
  for (const v1::ServerInfo &info : *servers)
    ids.insert(info.compiler_id());
  for (const std::string &id : ids)
    text += printable(id) + "\n";
  return printData(text);
}

} // namespace

absl::Status statusCommand(Session &session) {
  if (session.arguments.onlyCompilerId)
    return printCompilerIds(session);
  return printAnswers(session, session.client.serverInfo(/*startLocal=*/false),
                      describeServer);
}

absl::Status targetsCommand(Session &session) {
  absl::StatusOr<std::vector<v1::ServerInfo>> servers = runningServers(session);
  if (!servers.ok())
    return servers.status();
  v1::CompileOptions native;
  bool knowsNative = resolveNativeCpu(native).ok();
  Table table{{{"cpu", "triple", "vector bits"}}, "llrl"};
  for (const v1::Cpu &cpu : servers->front().cpus())
    table.rows.push_back(
        {cpu.name(), cpu.triple(), absl::StrCat(cpu.vector_bits()),
         knowsNative && cpu.name() == native.cpus(0) ? "native" : ""});
  return printData(table.format());
}

absl::Status cacheCommand(Session &session) {
  if (session.arguments.operands == std::vector<std::string>{"clear"})
    return printAnswers(
        session, session.client.clearCache(),
        [](const std::string &, const v1::ClearCacheResponse &cleared) {
          return absl::StrCat("removed ", countOf(cleared.entries(), "item"),
                              ", ", formatBytes(cleared.bytes()), "\n");
        });
  return printAnswers(
      session, session.client.serverInfo(/*startLocal=*/true),
      [](const std::string &address, const v1::ServerInfo &info) {
        return cacheTable(address, info).format();
      });
}

absl::Status shutdownCommand(Session &session) {
  return printAnswers(
      session, session.client.shutdown(),
      [](const std::string &address, const v1::ShutdownResponse &) {
        return "stopped " + printable(address) + "\n";
      });
}

} // namespace kiln::cli
