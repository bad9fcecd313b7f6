#ifndef KILN_CLIENT_CLI_COMMANDS_ARGUMENTS_H
#define KILN_CLIENT_CLI_COMMANDS_ARGUMENTS_H

#include "client/Client.h"
#include "client/cli/tensor/Compare.h"

namespace kiln::cli {

/// What the command line asked for. docs/cli.md explains each flag.
struct Arguments {
  /// The words that are not flags: mostly modules.
  std::vector<std::string> operands;
  bool jsonDiagnostics = false;

  // Reaching servers.
  ClientOptions client;
  std::string tokenFile;
  double timeoutSeconds = 0;

  // Compiling. An unset `prefix` comes from each module's name.
  v1::CompileOptions options;
  std::optional<std::string> prefix;
  v1::RequestPolicy policy;
  std::string reportFile, traceFile;
  bool timeReport = false;

  // `compile`. No `jobs` means one for each CPU.
  std::string output, outputDirectory;
  int32_t jobs = 0;

  // Running.
  std::string function;
  std::vector<std::string> inputs, outputs, expected;
  Tolerance tolerance;
  int32_t threads = 1;
  bool random = false;
  uint64_t seed = 0;
  double seconds = 0.5;

  // `explain`.
  std::string htmlFile, kernel;
  bool measure = false;

  // `status`.
  bool onlyCompilerId = false;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMMANDS_ARGUMENTS_H
