#ifndef KILN_COMPILER_BASE_PROGRAM_H
#define KILN_COMPILER_BASE_PROGRAM_H

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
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

/// One function that goes to machine code alone: a kernel, or a microkernel
/// that kernels share.
struct CodePiece {
  /// Unique in the program. A microkernel's is a function of its identity.
  std::string symbol;
  /// With the target, this decides the machine code. It omits `symbol`.
  std::string identity;
  /// Defines one external function, `name`, in an empty module, as IR that is
  /// ready for instruction selection after a light clean-up. It may call libc,
  /// libm and microkernels. May run on any thread, beside other pieces.
  std::function<void(llvm::Module &module, const std::string &name)> build;
  KernelFacts facts;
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

/// The parts of the output that live beside the host IR, which names them.
struct Program {
  std::vector<CodePiece> code;
  std::vector<DataPiece> data;
  std::vector<Remark> remarks;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_PROGRAM_H
