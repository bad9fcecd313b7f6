#ifndef KILN_COMPILER_EMIT_MACHINECODE_H
#define KILN_COMPILER_EMIT_MACHINECODE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace kiln {

/// The name under which a piece defines its function, so that its machine code
/// does not depend on its symbol.
inline constexpr llvm::StringLiteral kPieceName = "kiln.piece";

enum class SectionKind {
  Code,
  Constants,
  /// Constants that hold addresses, which the loader fills in.
  Pointers,
  /// Writable, and zero at the start.
  Zeros,
  Unwind,
  /// The `DataPiece`s.
  Data,
};
inline constexpr size_t kSectionKinds = 6;

/// A place in a chunk that holds an address.
struct Reference {
  uint64_t offset = 0;
  /// An ELF relocation type.
  uint32_t type = 0;
  int64_t addend = 0;
  /// What it refers to: a symbol outside the piece, or else one of its chunks.
  std::string symbol;
  size_t chunk = 0;
};

/// Bytes that the linker places as a whole.
struct Chunk {
  SectionKind kind = SectionKind::Code;
  uint64_t alignment = 1;
  std::string bytes;
  std::vector<Reference> references;
};

/// How a function uses the stack, as measured on its final instructions.
struct Frame {
  std::string function;
  /// With spills, realignment and the return address.
  uint64_t bytes = 0;
  bool hasDynamicSize = false;
  bool callsIndirectly = false;
  std::vector<std::string> calls;
  /// The functions whose address it takes.
  std::vector<std::string> takes;
};

/// A function in machine code.
struct Routine {
  enum class Scope { Piece, Object, Exported };
  Scope scope = Scope::Piece;
  size_t chunk = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  Frame frame;
};

/// A compiled piece, ready to link.
struct MachineCode {
  std::vector<Chunk> chunks;
  std::vector<Routine> routines;
};

/// Joins LLVM's ELF object of a piece and its frames into bytes to store.
std::string packMachineCode(llvm::StringRef object,
                            llvm::ArrayRef<Frame> frames);

/// Reads what `packMachineCode` wrote, which must be intact.
MachineCode unpackMachineCode(llvm::StringRef packed);

/// Reads an object that clang compiled with `-ffunction-sections`,
/// `-fstack-size-section` and no red zone. Any of its functions is taken to
/// make indirect calls.
MachineCode readPrecompiled(llvm::StringRef object);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_MACHINECODE_H
