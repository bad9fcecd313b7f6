#ifndef KILN_CLIENT_CLI_COMMANDS_RUNNABLE_H
#define KILN_CLIENT_CLI_COMMANDS_RUNNABLE_H

#include "client/cli/commands/Session.h"
#include "client/cli/run/Call.h"

namespace kiln::cli {

/// The function that the flags name: compiled, loaded and given its inputs.
struct Runnable {
  /// With `randomRest`, arguments that no `--input` gives are random.
  static absl::StatusOr<Runnable> prepare(Session &session, InputFile &module,
                                          bool randomRest);

  Library library;
  const Report::Entry *entry = nullptr;
  Call call;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_COMMANDS_RUNNABLE_H
