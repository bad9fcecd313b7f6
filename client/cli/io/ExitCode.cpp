#include "client/cli/io/ExitCode.h"

#include <absl/strings/str_cat.h>

#include <cerrno>
#include <cstring>

namespace kiln::cli {

absl::Status failure(ExitCode code, const std::string &message) {
  switch (code) {
  case ExitCode::Done:
    return absl::OkStatus();
  case ExitCode::Rejected:
    // No server answers with this code, as a rejection is a result there.
    return absl::AlreadyExistsError(message);
  case ExitCode::Usage:
    return absl::InvalidArgumentError(message);
  case ExitCode::Unserved:
    return absl::UnavailableError(message);
  case ExitCode::Fault:
    return absl::InternalError(message);
  }
}

absl::Status fileFailure(const char *action, const std::string &path) {
  return failure(ExitCode::Usage, absl::StrCat("cannot ", action, " '", path,
                                               "': ", std::strerror(errno)));
}

absl::Status withContext(const std::string &context,
                         const absl::Status &status) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

ExitCode exitCodeOf(const absl::Status &status) {
  for (ExitCode code :
       {ExitCode::Done, ExitCode::Rejected, ExitCode::Usage, ExitCode::Fault})
    if (failure(code).code() == status.code())
      return code;
  return ExitCode::Unserved;
}

} // namespace kiln::cli
