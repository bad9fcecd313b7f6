#ifndef KILN_SERVER_WORKER_JOBLOOP_H
#define KILN_SERVER_WORKER_JOBLOOP_H

namespace kiln {

/// Greets kilnd on `socket`, enters the sandbox and compiles one job after
/// another. Ends the process when kilnd hangs up, even in mid-compile.
[[noreturn]] void serveJobs(int socket);

} // namespace kiln

#endif // KILN_SERVER_WORKER_JOBLOOP_H
