#ifndef KILN_COMPILER_HOST_SPLITTING_H
#define KILN_COMPILER_HOST_SPLITTING_H

#include "mlir/IR/Builders.h"

#include <optional>

namespace kiln::host {

/// One loop of a nest whose iterations threads can share, as units of a launch.
struct Split {
  unsigned loop = 0;
  mlir::Value units;
  mlir::Value tasks;
};

/// Splits a linalg op or an `scf.parallel`, unless it is too small to gain or
/// its iterations depend on each other. Emits the counts before `nest`.
std::optional<Split> splitForThreads(mlir::Operation *nest);

/// Makes `nest`, or a copy of it, run only the units from `begin` to `end`.
void keepUnits(mlir::Operation *nest, const Split &split, mlir::Value begin,
               mlir::Value end);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_SPLITTING_H
