#ifndef KILN_CLIENT_CLI_COMMANDS_SESSION_H
#define KILN_CLIENT_CLI_COMMANDS_SESSION_H

#include "client/cli/commands/Arguments.h"
#include "client/cli/io/Console.h"

namespace kiln::cli {

/// What every command works with. Thread-safe.
struct Session {
  static absl::StatusOr<Session> open(const Arguments &arguments,
                                      Console &console);

  /// The job that the flags ask for. It refers to `module`, which is at `path`.
  CompileJob jobFor(const std::string &path, InputFile &module) const;
  /// Shows progress and diagnostics, and writes `--report`, `--trace` and
  /// `--time-report`. Succeeds only if there is an artifact.
  absl::StatusOr<v1::CompileResult> compile(CompileJob job, InputFile &module);
  /// Notes the key of a compile of `path`, and says what last changed in it.
  std::string remember(const std::string &path,
                       const v1::CompileResult &result) const;
  /// Fails if one of `outputs`, `--report` or `--trace` would replace a module
  /// or another of them. Empty names are skipped.
  absl::Status checkOutputs(std::vector<std::string> outputs) const;

  const Arguments &arguments;
  Console &console;
  Client client;
};

/// The name of a module's file, without its folder and extension.
std::string stemOf(const std::string &path);

/// Writes a command's data to standard output.
absl::Status printData(std::string_view text);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMMANDS_SESSION_H
