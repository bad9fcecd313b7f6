#ifndef KILN_COMPILER_BASE_OPTIONS_H
#define KILN_COMPILER_BASE_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// The form of the artifact.
enum class EmitKind { Object, SharedObject, Assembly, Llvm, Mlir };

/// The phases, in order, after which a compile can stop and print its IR.
enum class Phase { Import, Graph, Host };

/// Everything, besides the module, that shapes a compile's output.
struct CompileOptions {
  /// LLVM's CPU names, never `native`. With several, the object holds code for
  /// each and picks the last one that the running CPU supports.
  std::vector<std::string> cpus = {"x86-64"};
  /// Changes to each CPU's features, such as `+avx2` or `-fma`.
  std::vector<std::string> features;
  /// Empty means the Linux triple that the CPUs belong to.
  std::string triple;
  /// The most bytes of stack that a call may use.
  uint64_t stackLimit = 32768;
  /// The most bytes of machine code.
  std::optional<uint64_t> codeSizeLimit;
  /// Takes elided constants as zeros, without folding them as such.
  bool zeroFillElided = false;
  /// Packs weights, and chooses layouts across the graph.
  bool dataTiling = true;
  /// Emits each matmul register tile once and calls it, rather than inline.
  bool microkernels = true;
  /// False is `-O0`: plain loops in program order.
  bool optimize = true;
  /// Keeps the program's own order of operations and rounding.
  bool strictFp = false;
  EmitKind emit = EmitKind::Object;
  /// If set, the artifact is the IR after this phase, whatever `emit` says.
  std::optional<Phase> stopAfter;
  /// Starts every global symbol. Empty, or the start of a C identifier.
  std::string prefix;
  /// Adds the entry points of one fixed signature that `kiln run` calls:
  ///   kiln_status NAME_packed(const kiln_context *, void *const *slots);
  ///   size_t      NAME_packed_workspace_bytes(int32_t, void *const *slots);
  ///   kiln_status NAME_packed_result_shapes(void *const *slots, int64_t *);
  /// `slots` follows NAME's parameters after the context. A pointer is its own
  /// slot; a scalar's or an extent's slot points to it. The last function gives
  /// every `?` extent of every result, in order, and reads only input slots.
  bool packedEntries = false;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_OPTIONS_H
