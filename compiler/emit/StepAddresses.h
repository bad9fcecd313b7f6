#ifndef KILN_COMPILER_EMIT_STEPADDRESSES_H
#define KILN_COMPILER_EMIT_STEPADDRESSES_H

namespace llvm {
class Function;
} // namespace llvm

namespace kiln {

/// Strength reduction for kernels. In each innermost counted loop, an address
/// that is linear in the counter becomes a register that each iteration steps,
/// plus a constant. LLVM's own pass finds much the same by a search that takes
/// a quarter of a kernel's compile time.
///
/// With `hasIndexedAddresses`, the machine adds two registers and a constant
/// for free, so streams of one stride share an offset.
void stepAddresses(llvm::Function &function, bool hasIndexedAddresses);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_STEPADDRESSES_H
