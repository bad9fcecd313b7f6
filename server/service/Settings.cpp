#include "server/service/Settings.h"

#include "proto/Machine.h"
#include "proto/PrivateServer.h"

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace kiln {
namespace {

constexpr uint64_t kGibibyte = 1 << 30;
constexpr uint64_t kMemoryPerWorker = kGibibyte;

/// Flags as they are typed, where `Settings` holds them otherwise.
struct Typed {
  std::vector<std::string> listen;
  std::string metrics, checkHealth, logLevel = "info";
  uint64_t moduleBytes, artifactBytes, memoryBytes;
  unsigned seconds = 600;
};

void setDefaults(Settings &settings, Typed &typed) {
  Machine machine = Machine::hardware().withinCgroups();
  settings.cacheDirectory = defaultCacheDirectory();
  settings.workerProgram = ownProgramDirectory() / "kiln-worker";
  settings.cpus = machine.cpus;
  settings.workers = std::clamp<uint64_t>(
      machine.memoryBytes / kMemoryPerWorker, 1, machine.cpus);
  settings.uploadBytes = typed.memoryBytes = machine.memoryBytes / 2;
  typed.moduleBytes = typed.artifactBytes =
      std::min(16 * kGibibyte, typed.memoryBytes);
}

void addFlags(CLI::App &app, Settings &settings, Typed &typed) {
  auto text = [&](const char *name, std::string &value, const char *type,
                  const char *help) {
    return app.add_option(name, value, help)->type_name(type);
  };
  auto number = [&](const char *name, unsigned &value, unsigned least,
                    const char *help) {
    app.add_option(name, value, help)
        ->check(CLI::Range(least, 1U << 30).description(""));
  };
  auto size = [&](const char *name, uint64_t &value, const char *help) {
    app.add_option(name, value, help)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        ->type_name("BYTES");
  };
  app.option_defaults()->always_capture_default()->group("Listening");
  app.add_option(
         "--listen", typed.listen,
         "unix:PATH or HOST:PORT; by default, the socket that kiln looks for")
      ->delimiter(',')
      ->type_name("ADDRESS")
      ->default_str("");
  text("--metrics", typed.metrics, "IP:PORT",
       "Serve Prometheus metrics at /metrics");
  text("--tls-cert", settings.tlsCertificate, "FILE",
       "The server's certificate chain, in PEM");
  text("--tls-key", settings.tlsKey, "FILE", "Its private key, in PEM");
  text("--tls-client-ca", settings.tlsClientCa, "FILE",
       "Admit client certificates from this authority");
  text("--token-file", settings.tokenFile, "FILE",
       "Admit bearer tokens: lines of NAMESPACE TOKEN");
  app.add_flag("--insecure", settings.insecure,
               "Listen beyond this machine without TLS or credentials");

  app.option_defaults()->group("Caches");
  text("--cache-dir", settings.cacheDirectory, "DIR",
       "Where artifacts and kernels are kept");
  size("--cache-size", settings.cacheBytes,
       "The most disk space that they take, such as 20GiB");
  text("--shared-cache", settings.sharedCacheUrl, "URL",
       "A cache that speaks Bazel's HTTP protocol");
  app.add_flag("--shared-cache-read-only", settings.sharedCacheReadOnly,
               "Upload nothing to it");

  app.option_defaults()->group("Limits");
  number("--workers", settings.workers, 1, "Compiles at once");
  number("--queue", settings.queueLimit, 0,
         "Compiles that may wait; one client gets half");
  size("--max-module-size", typed.moduleBytes, "The largest module");
  size("--upload-memory", settings.uploadBytes,
       "The most memory of all uploaded modules; at least the largest one");
  size("--max-artifact-size", typed.artifactBytes, "The largest artifact");
  size("--max-memory", typed.memoryBytes,
       "The most private memory of one worker");
  number("--max-seconds", typed.seconds, 1, "The longest compile");
  number("--stall-seconds", settings.stallSeconds, 1,
         "Cancel an upload or download that stands still this long");

  app.option_defaults()->group("Process");
  number("--idle-seconds", settings.idleSeconds, 0,
         "Exit after this long without work; 0 is never");
  number("--drain-seconds", settings.drainSeconds, 0,
         "How long calls may go on after SIGTERM");
  text("--log-level", typed.logLevel, "LEVEL", "The least that is logged")
      ->check(CLI::IsMember({"info", "warning", "error"}));
  text("--worker-program", settings.workerProgram, "FILE", "The compiler");
  app.add_flag("--detach", settings.detach,
               "Return once listening, and go on in the background");
  text("--check-health", typed.checkHealth, "ADDRESS",
       "Serve nothing; exit with 0 if that server is healthy");

  for (CLI::Option *option : app.get_options())
    if (option->get_group() != "Options")
      option->envname("KILND_" + absl::AsciiStrToUpper(absl::StrReplaceAll(
                                     option->get_single_name(), {{"-", "_"}})));
}

absl::Status resolve(const Typed &typed, Settings &settings) {
  settings.limits.set_module_bytes(typed.moduleBytes);
  settings.limits.set_artifact_bytes(typed.artifactBytes);
  settings.limits.set_memory_bytes(typed.memoryBytes);
  settings.limits.set_seconds(typed.seconds);
  settings.uploadBytes = std::max(settings.uploadBytes, typed.moduleBytes);
  settings.logLevel = typed.logLevel == "info"      ? LogLevel::Info
                      : typed.logLevel == "warning" ? LogLevel::Warning
                                                    : LogLevel::Error;
  absl::Status status;
  auto take = [&](const absl::StatusOr<Address> &address) {
    status.Update(address.status());
    return address.value_or(Address());
  };
  if (!typed.checkHealth.empty()) {
    settings.checkHealth = take(Address::parse(typed.checkHealth));
    return status;
  }
  if (!typed.metrics.empty())
    settings.metrics = take(Address::parse(typed.metrics));
  for (const std::string &text : typed.listen)
    settings.listen.push_back(take(Address::parse(text)));
  if (typed.listen.empty())
    settings.listen = {take(
        privateServerAddress(ownProgramDirectory(), settings.cacheDirectory))};
  if (settings.cacheDirectory.empty())
    return absl::InvalidArgumentError("--cache-dir is empty");
  return status;
}

} // namespace

std::variant<Settings, int> parseSettings(int argc, char **argv) {
  Settings settings;
  Typed typed;
  setDefaults(settings, typed);
  CLI::App app(
      "kiln's compile server. The variable KILND_CACHE_DIR stands in for "
      "--cache-dir, and likewise for every flag.",
      "kilnd");
  app.set_version_flag("--version", "kilnd " KILN_VERSION);
  addFlags(app, settings, typed);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  if (absl::Status status = resolve(typed, settings); !status.ok()) {
    std::cerr << "kilnd: " << status.message() << "\n";
    return kExitUsage;
  }
  return settings;
}

} // namespace kiln
