#ifndef KILN_CLIENT_CLI_COMPLETION_H
#define KILN_CLIENT_CLI_COMPLETION_H

#include <string>
#include <vector>

namespace kiln::cli {

/// What may follow one subcommand.
struct CommandSyntax {
  struct Flag {
    /// With its dashes. Empty stands for the operands.
    std::string name;
    /// Its values, if they are few.
    std::vector<std::string> choices;
  };
  std::string name;
  std::vector<Flag> flags;
};

/// A script that teaches `shell`, which is `bash` or `zsh`, these commands.
std::string completionScript(const std::string &shell,
                             const std::vector<CommandSyntax> &commands);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMPLETION_H
