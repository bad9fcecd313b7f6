#ifndef KILN_COMPILER_BASE_PROGRAM_H
#define KILN_COMPILER_BASE_PROGRAM_H

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace kiln {

/// What the report says of a kernel, besides its measured stack and code size.
struct KernelFacts {
  /// `contraction`, `window`, `rows`, `attention`, `map`, `loops`, ...
  std::string family;
  /// The lines of the module whose ops were fused into it, ascending.
  std::vector<uint32_t> lines;
  std::vector<int64_t> tileSizes;
  unsigned vectorLanes = 1;
  /// For one launch; 0 where a size is dynamic.
  uint64_t flops = 0;
  uint64_t bytes = 0;
  /// Its own IR and schedule, as text.
  std::string description;
};

/// How a piece enters the object, which keeps only what an entry point reaches.
enum class PieceRole {
  /// A kernel or microkernel, which the report lists.
  Kernel,
  /// A support function, compiled only once another piece refers to it.
  Runtime,
  /// Host code. It defines any number of functions under their own names, and
  /// those of external linkage and default visibility are the entry points.
  Host,
};

/// What LLVM does to a piece's IR before it selects instructions.
enum class Cleanup {
  /// Next to nothing: the IR is in SSA form, and as it should run.
  Light,
  /// Inlines where asked to, promotes allocas, simplifies, and hoists.
  Full,
  /// `Full`, and then vectorizes loops where that keeps every rounding.
  Loops,
};

/// Code that goes to machine code alone: a kernel, a microkernel that kernels
/// share, or host code. It names other pieces by declaring their symbols.
struct CodePiece {
  /// Unique in the program. A microkernel's is a function of its identity.
  std::string symbol;
  /// With the target, this decides the machine code. It omits `symbol`.
  /// An empty one equals no other, and keeps the piece out of the cache.
  std::string identity;
  /// Defines one external function, `name`, in an empty module, as IR that is
  /// ready for instruction selection after a light clean-up. It may call libc,
  /// libm and microkernels. May run on any thread, beside other pieces.
  std::function<void(llvm::Module &module, const std::string &name)> build;
  KernelFacts facts;
  PieceRole role = PieceRole::Kernel;
  Cleanup cleanup = Cleanup::Light;
  /// If not empty, the ELF object that `build` would lead to, compiled with
  /// kiln itself for the architecture's baseline. It saves that work.
  std::string_view precompiled;
};

/// Read-only bytes of the object, which never pass through LLVM IR.
struct DataPiece {
  std::string symbol;
  uint64_t size = 0;
  /// Fills `size` zeroed bytes, aligned to 64 in the object. May run on any
  /// thread, beside other pieces and while code compiles.
  std::function<void(std::span<std::byte>)> write;
};

/// A decision that `kiln explain` shows.
struct Remark {
  /// `hoisted`, `outlined`, `unfused`, `scalar`, ...
  std::string kind;
  uint32_t line = 0;
  std::string message;
};

/// An argument or a result of an entry point.
struct Parameter {
  enum class Kind { Tensor, Memref, Scalar };
  Kind kind = Kind::Tensor;
  /// As MLIR spells it.
  std::string element;
  /// A `?` is negative.
  std::vector<int64_t> shape;
};

/// A temporary at a static place in the workspace.
struct WorkspaceBuffer {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  /// The first and last of the entry's `steps` during which it is live.
  uint32_t first = 0;
  uint32_t last = 0;
  uint32_t line = 0;
};

/// One launch of a kernel.
struct Step {
  std::string kernel;
  uint32_t line = 0;
  /// The earlier steps whose outputs it reads.
  std::vector<uint32_t> after;
};

/// A public function, as the header and the report describe it.
struct Entry {
  /// In the module.
  std::string name;
  std::string symbol;
  uint32_t line = 0;
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
  /// On one thread, if that does not depend on the inputs.
  std::optional<uint64_t> workspaceBytes;
  std::vector<WorkspaceBuffer> buffers;
  std::vector<Step> steps;
  /// A size depends on values, so a call may allocate beyond its workspace.
  bool allocates = false;
};

/// What the header says of the final machine code.
struct CodeFacts {
  /// The name of `int f(void)`, which tells if this CPU can run the object.
  std::string cpuCheckSymbol;
  /// Each CPU with its changed features, such as `haswell (-fma)`.
  std::vector<std::string> targets;
  /// The most stack that each function with a global symbol uses.
  std::map<std::string, uint64_t> stackBytes;
  /// The functions that the object leaves undefined, sorted.
  std::vector<std::string> outsideCalls;
};

/// The parts of the output that live beside the host IR, which names them.
struct Program {
  std::vector<CodePiece> code;
  std::vector<DataPiece> data;
  std::vector<Remark> remarks;
  std::vector<Entry> entries;
  /// The functions that the module declares and the user defines.
  std::vector<Entry> externals;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_PROGRAM_H
