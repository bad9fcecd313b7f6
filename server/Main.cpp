// kilnd: the compile server.

#include "proto/Descriptor.h"
#include "proto/PrivateServer.h"
#include "server/Daemon.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

/// Returns in a child only. The parent exits once the child has written to the
/// descriptor that is returned, or else as the child does.
kiln::Descriptor detach() {
  int ends[2];
  pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    perror("kilnd: cannot detach");
    _exit(EXIT_FAILURE);
  }
  if (child == 0) {
    setsid();
    close(ends[0]);
    return kiln::Descriptor(ends[1]);
  }
  close(ends[1]);
  if (char ready; read(ends[0], &ready, 1) == 1)
    _exit(EXIT_SUCCESS);
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

int exitCodeOf(const absl::Status &status) {
  if (status.ok())
    return EXIT_SUCCESS;
  fprintf(stderr, "kilnd: %s\n", std::string(status.message()).c_str());
  if (absl::IsAlreadyExists(status))
    return kiln::kExitSocketTaken;
  return absl::IsInvalidArgument(status) ? kiln::kExitUsage : EXIT_FAILURE;
}

} // namespace

int main(int argc, char **argv) {
  std::variant<kiln::Settings, int> parsed = kiln::parseSettings(argc, argv);
  if (const int *exitCode = std::get_if<int>(&parsed))
    return *exitCode;
  const auto &settings = std::get<kiln::Settings>(parsed);
  if (settings.checkHealth)
    return exitCodeOf(kiln::checkHealth(*settings.checkHealth));

  kiln::Descriptor parent = settings.detach ? detach() : kiln::Descriptor();
  kiln::startLog(settings.logLevel);
  return exitCodeOf(kiln::serve(settings, [&] {
    if (parent)
      kiln::writeAll(std::exchange(parent, {}).get(), "!").IgnoreError();
  }));
}
