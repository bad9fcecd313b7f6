#ifndef KILN_CLIENT_CLI_RUN_PROFILE_H
#define KILN_CLIENT_CLI_RUN_PROFILE_H

#include "client/cli/report/Measurement.h"
#include "client/cli/run/Call.h"

namespace kiln::cli {

/// Times `call` for about `seconds`, and then samples where its time goes for
/// as long again. Takes over `SIGPROF`, so only one may run at a time.
absl::StatusOr<Measurement> measure(const Library &library,
                                    const Report::Entry &entry, Call &call,
                                    double seconds, int32_t threads);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_PROFILE_H
