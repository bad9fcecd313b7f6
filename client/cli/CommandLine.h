#ifndef KILN_CLIENT_CLI_COMMANDLINE_H
#define KILN_CLIENT_CLI_COMMANDLINE_H

#include "client/cli/commands/Session.h"

#include <span>

namespace kiln::cli {

/// What to do: run a command, or else print some text, such as the help.
struct Request {
  absl::Status (*command)(Session &) = nullptr;
  std::string text;
};

/// Reads the words after the program's name, response files and the
/// environment into `arguments`.
absl::StatusOr<Request> parseCommandLine(std::span<char *const> words,
                                         Arguments &arguments);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMMANDLINE_H
