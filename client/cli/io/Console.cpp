#include "client/cli/io/Console.h"

#include "client/cli/io/DiagnosticText.h"
#include "client/cli/io/Text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <unistd.h>

namespace kiln::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuietTime = 300ms, kRedrawTime = 50ms;
constexpr uint64_t kBarColumns = 20;
constexpr std::string_view kEraseLine = "\r\033[K";

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::string describe(const Progress &progress) {
  if (progress.stage == Progress::Stage::Compile)
    return "compiling: " + printable(progress.phase);
  std::string bar(
      progress.done * kBarColumns / std::max<uint64_t>(progress.total, 1), '#');
  bar.resize(kBarColumns, ' ');
  return absl::StrCat(progress.stage == Progress::Stage::Upload ? "uploading"
                                                                : "downloading",
                      " [", bar, "] ", formatBytes(progress.total));
}

} // namespace

Console::Console(bool json)
    : json(json), interactive(!json && isatty(STDERR_FILENO) &&
                              environment("TERM") != "dumb"),
      colour(interactive && environment("NO_COLOR").empty()),
      nextProgress(start + kQuietTime) {}

void Console::show(const v1::Diagnostic &diagnostic, InputFile *module) {
  print(json ? diagnosticAsJson(diagnostic, module)
             : drawDiagnostic(diagnostic, module, colour));
}

void Console::say(v1::Severity severity, std::string_view message) {
  v1::Diagnostic diagnostic;
  diagnostic.set_severity(severity);
  diagnostic.set_message(std::string(message));
  show(diagnostic, nullptr);
}

void Console::sayFailure(const absl::Status &status) {
  if (!status.message().empty())
    say(v1::SEVERITY_ERROR, std::string(status.message()));
}

void Console::print(std::string_view text) {
  std::lock_guard lock(mutex);
  if (std::exchange(progressShown, false))
    writeAll(STDERR_FILENO, kEraseLine).IgnoreError();
  writeAll(STDERR_FILENO, text).IgnoreError();
}

void Console::showProgress(const std::string &name, const Progress &progress) {
  std::lock_guard lock(mutex);
  Clock::time_point now = Clock::now();
  if (!interactive || now < nextProgress)
    return;
  nextProgress = now + kRedrawTime;
  progressShown = true;
  // Wrapping is off meanwhile, or a long line could not be erased.
  std::string line = absl::StrFormat(
      "%s\033[?7l%.1f s  %s  %s\033[?7h", std::string(kEraseLine),
      std::chrono::duration<double>(now - start).count(), describe(progress),
      printable(name));
  writeAll(STDERR_FILENO, line).IgnoreError();
}

} // namespace kiln::cli
