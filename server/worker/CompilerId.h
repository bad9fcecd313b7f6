#ifndef KILN_SERVER_WORKER_COMPILERID_H
#define KILN_SERVER_WORKER_COMPILERID_H

#include <string>

namespace kiln {

/// 32 hex digits that cover the build IDs of the running program and of the
/// LLVM and MLIR libraries that it has loaded, whatever is on disk by now.
std::string loadedCompilerId();

} // namespace kiln

#endif // KILN_SERVER_WORKER_COMPILERID_H
