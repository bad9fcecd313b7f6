#ifndef KILN_CLIENT_NATIVECPU_H
#define KILN_CLIENT_NATIVECPU_H

#include "kiln/v1/kiln.pb.h"

#include <absl/status/status.h>

namespace kiln {

/// Replaces the CPU `native`, or no CPU, by this machine's, so that no server
/// or cache ever sees a name whose meaning depends on who asks. Features in
/// which the machine differs from its model go before the caller's own.
absl::Status resolveNativeCpu(v1::CompileOptions &options);

} // namespace kiln

#endif // KILN_CLIENT_NATIVECPU_H
