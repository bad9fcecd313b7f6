#include "client/cli/CommandLine.h"
#include "client/cli/io/ExitCode.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

using namespace kiln::cli;

/// Skips destructors: taking gRPC down takes as long as a cache hit.
[[noreturn]] static void finish(Console &console, const absl::Status &status) {
  console.sayFailure(status);
  _exit(static_cast<int>(exitCodeOf(status)));
}

/// Or an output could get the number of one, and messages would land in it.
static void fillClosedStandardStreams() {
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDONLY);
}

int main(int count, char **words) {
  fillClosedStandardStreams();
  std::signal(SIGPIPE, SIG_IGN);
  Arguments arguments;
  absl::StatusOr<Request> request =
      parseCommandLine({words + 1, words + count}, arguments);
  Console console(arguments.jsonDiagnostics);
  if (!request.ok())
    finish(console, request.status());
  if (!request->command)
    finish(console, printData(request->text));
  absl::StatusOr<Session> session = Session::open(arguments, console);
  finish(console, session.ok() ? request->command(*session) : session.status());
}
