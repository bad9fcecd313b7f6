// kiln-worker MEMORY_BYTES: compiles for the kilnd on its standard input.

#include "server/worker/JobLoop.h"
#include "server/worker/Sandbox.h"

#include <absl/strings/numbers.h>

#include <unistd.h>

int main(int argc, char **argv) {
  uint64_t memoryBytes = 0;
  if (argc != 2 || !absl::SimpleAtoi(argv[1], &memoryBytes)) {
    fputs("kiln-worker is started by kilnd, and not by hand\n", stderr);
    return 2;
  }
  kiln::limitResources(memoryBytes);
  kiln::serveJobs(STDIN_FILENO);
}
