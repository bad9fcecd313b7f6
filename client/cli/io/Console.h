#ifndef KILN_CLIENT_CLI_IO_CONSOLE_H
#define KILN_CLIENT_CLI_IO_CONSOLE_H

#include "client/Client.h"
#include "client/cli/io/InputFile.h"

#include <mutex>

namespace kiln::cli {

/// Everything that the command says on standard error. Thread-safe.
class Console {
public:
  /// With `json`, each diagnostic is a line of JSON. Otherwise a terminal gets
  /// a progress line, and colour unless `NO_COLOR` is set.
  explicit Console(bool json);

  void show(const v1::Diagnostic &diagnostic, InputFile *module);
  /// A message of the command itself.
  void say(v1::Severity severity, std::string_view message);
  /// Says why a command failed, unless it did not or that has been said.
  void sayFailure(const absl::Status &status);
  void print(std::string_view text);

  /// Shows nothing until the command has run for long enough to wonder.
  void showProgress(const std::string &name, const Progress &progress);
  void clearProgress() { print(""); }

private:
  using Clock = std::chrono::steady_clock;

  bool json, interactive, colour;
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  Clock::time_point nextProgress;
  bool progressShown = false;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_CONSOLE_H
