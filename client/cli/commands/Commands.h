#ifndef KILN_CLIENT_CLI_COMMANDS_COMMANDS_H
#define KILN_CLIENT_CLI_COMMANDS_COMMANDS_H

#include "client/cli/commands/Session.h"

namespace kiln::cli {

// The subcommands of `kiln`. A status decides the exit code; see ExitCode.h.

absl::Status compileCommand(Session &session);
absl::Status runCommand(Session &session);
absl::Status benchCommand(Session &session);
absl::Status explainCommand(Session &session);
absl::Status statusCommand(Session &session);
absl::Status targetsCommand(Session &session);
absl::Status cacheCommand(Session &session);
absl::Status shutdownCommand(Session &session);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMMANDS_COMMANDS_H
