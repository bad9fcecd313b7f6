#ifndef KILN_CLIENT_CLI_IO_EXITCODE_H
#define KILN_CLIENT_CLI_IO_EXITCODE_H

#include <absl/status/status.h>

namespace kiln::cli {

/// What the process tells its caller. Of several, the greatest is told.
enum class ExitCode {
  Done = 0,
  /// The program was rejected, or its results were not the expected ones.
  Rejected = 1,
  Usage = 2,
  Unserved = 3,
  Fault = 4,
};

/// A failure that ends the command with `code`. With no message, the user has
/// been told already.
absl::Status failure(ExitCode code, const std::string &message = "");

/// A `Usage` failure: "cannot ACTION 'PATH': " and `errno` in words.
absl::Status fileFailure(const char *action, const std::string &path);

/// `status`, with `context` and a colon before its message.
absl::Status withContext(const std::string &context,
                         const absl::Status &status);

/// Also reads the statuses of the client library.
ExitCode exitCodeOf(const absl::Status &status);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_EXITCODE_H
