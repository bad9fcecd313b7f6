#include "client/cli/Completion.h"

#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

namespace kiln::cli {
namespace {

constexpr const char *kZshPreamble =
    "autoload -U +X bashcompinit && bashcompinit\n";

// Where it offers nothing, the shell completes file names.
constexpr const char *kScript = R"sh(_kiln() {
  local word=$${COMP_WORDS[COMP_CWORD]} offers=
  case "$${COMP_WORDS[1]} $${COMP_WORDS[COMP_CWORD-1]} $$word" in
    *" --cpu "*) offers="native $$("$${COMP_WORDS[0]}" targets 2>/dev/null | awk 'NR > 1 {print $$1}')" ;;
$0  esac
  ((COMP_CWORD > 1)) || offers="$1 --help --version"
  COMPREPLY=($$(compgen -W "$$offers" -- "$$word"))
}
complete -o default -F _kiln kiln
)sh";

std::string caseFor(const std::string &pattern,
                    const std::vector<std::string> &words) {
  return absl::Substitute("    $0) offers=\"$1\" ;;\n", pattern,
                          absl::StrJoin(words, " "));
}

} // namespace

std::string completionScript(const std::string &shell,
                             const std::vector<CommandSyntax> &commands) {
  std::string cases;
  std::vector<std::string> names;
  for (const CommandSyntax &command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags;
    std::string choices;
    for (const CommandSyntax::Flag &flag : command.flags) {
      if (!flag.name.empty())
        flags.push_back(flag.name);
      if (!flag.choices.empty())
        choices += caseFor(
            absl::Substitute("\"$0 $1 \"*", command.name,
                             flag.name.empty() ? command.name : flag.name),
            flag.choices);
    }
    cases += caseFor("\"" + command.name + " \"*\" -\"*", flags) + choices;
  }
  return (shell == "zsh" ? kZshPreamble : "") +
         absl::Substitute(kScript, cases, absl::StrJoin(names, " "));
}

} // namespace kiln::cli
