// The host phase's passes, in the order in which they run. Each takes a module
// and fails only after it has emitted an error.

#ifndef KILN_COMPILER_HOST_PASSES_H
#define KILN_COMPILER_HOST_PASSES_H

#include "compiler/base/Compilation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace kiln::host {

/// On an entry point's function: its index among `Program::entries`.
inline constexpr llvm::StringLiteral kEntryAttr = "kiln.entry";
/// On the function behind `_result_shapes`: the index of its entry.
inline constexpr llvm::StringLiteral kShapesAttr = "kiln.shapes";
/// On an argument that is a `?` extent of an input.
inline constexpr llvm::StringLiteral kExtentAttr = "kiln.extent";
/// On an address that overlaps nothing that is written through another.
inline constexpr llvm::StringLiteral kNoAliasAttr = "llvm.noalias";
/// On an allocation that was a `memref.alloca` in the source.
inline constexpr llvm::StringLiteral kWasAllocaAttr = "kiln.was_alloca";
/// On an outlined function: the source lines of its loop nests.
inline constexpr llvm::StringLiteral kLinesAttr = "kiln.lines";

/// The entry that a function with `kEntryAttr` or `kShapesAttr` belongs to.
Entry &entryOf(mlir::Operation *function, Program &program);

/// The functions with one of those two attributes.
llvm::SmallVector<mlir::func::FuncOp> hostFunctions(mlir::ModuleOp module);

/// Refuses signatures that the C ABI cannot express. Records each public and
/// each declared function in the program, and chooses the entries' symbols.
mlir::LogicalResult describeEntries(mlir::ModuleOp, Compilation &);

/// For an entry with a `?` in a result, adds a function that returns all such
/// extents. It does only the work that they need, and writes no argument.
mlir::LogicalResult addResultShapes(mlir::ModuleOp, Compilation &);

/// Rewrites affine ops and compound tensor ops into the few that `bufferize`
/// takes.
mlir::LogicalResult expandTensorOps(mlir::ModuleOp, Compilation &);

/// Gives each tensor a dense buffer, in linear time. An op updates its
/// destination in place if nothing reads that afterwards, and a copy otherwise.
mlir::LogicalResult bufferize(mlir::ModuleOp, Compilation &);

/// Leaves `memref.alloc` and `memref.alloca` of dense buffers as the only ways
/// to get memory, and no way to free it. Resolves each buffer that control flow
/// passes on unchanged.
mlir::LogicalResult simplifyBuffers(mlir::ModuleOp, Compilation &);

/// Gives functions the parameters of the C ABI, less the context. A result is
/// computed in the caller's buffer where it can be, and copied there otherwise.
mlir::LogicalResult lowerSignatures(mlir::ModuleOp, Compilation &);

/// Replaces each `memref.dim` by the size that the buffer was made with, even
/// through control flow, wherever there is only one.
mlir::LogicalResult resolveBufferExtents(mlir::ModuleOp, Compilation &);

/// Moves invariant vector reads, and read/write pairs on accumulators, out of
/// `scf.for` loops. Does nothing under `-O0`.
mlir::LogicalResult hoistTransfers(mlir::ModuleOp, Compilation &);

/// Decides which allocations are `memref.alloca`: small ones of a static size,
/// within a share of the stack limit.
mlir::LogicalResult chooseStack(mlir::ModuleOp, Compilation &);

/// Replaces each loop nest that neither allocates, launches nor calls by the
/// launch of a function, on several threads if it can. Equal nests share one.
mlir::LogicalResult outlineLoops(mlir::ModuleOp, Compilation &);

/// Replaces each `memref.alloc` by a view of `kiln.workspace`, or of a
/// `kiln.reserve` if no extent bounds its size.
mlir::LogicalResult planWorkspace(mlir::ModuleOp, Compilation &);

/// Adds the code of every function, and the entry points, to the program. It
/// leaves the module as it is.
mlir::LogicalResult emitPieces(mlir::ModuleOp, Compilation &);

/// The name of each pass above, such as `plan-workspace`.
std::vector<llvm::StringRef> passNames();

/// Adds the pass with one of those names.
void addPass(mlir::OpPassManager &pm, llvm::StringRef name,
             Compilation &compilation);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_PASSES_H
