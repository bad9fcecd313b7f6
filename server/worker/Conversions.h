#ifndef KILN_SERVER_WORKER_CONVERSIONS_H
#define KILN_SERVER_WORKER_CONVERSIONS_H

// Between the API's messages and the compiler's own types.

#include "compiler/Compiler.h"
#include "kiln/v1/kiln.pb.h"

namespace kiln {

/// kilnd has filled in the defaults.
CompileOptions fromMessage(const v1::CompileOptions &message);

/// Leaves the artifact out, cuts diagnostics to the API's limits, and mends
/// text that is not UTF-8, which protobuf would refuse.
v1::CompileResult toMessage(const CompileResult &result);

} // namespace kiln

#endif // KILN_SERVER_WORKER_CONVERSIONS_H
