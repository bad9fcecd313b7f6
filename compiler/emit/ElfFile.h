#ifndef KILN_COMPILER_EMIT_ELFFILE_H
#define KILN_COMPILER_EMIT_ELFFILE_H

#include "compiler/emit/Image.h"

namespace kiln {

/// Where the data section starts in every ELF file that kiln writes. It comes
/// first, so that it can be written before the code's size is known.
inline constexpr uint64_t kElfDataOffset = 512;

/// The bytes of an ELF file before and after its data section.
struct ElfFile {
  std::string head;
  std::string tail;
};

ElfFile writeRelocatableObject(const Image &image);

/// A library for `dlopen`, which binds libc and libm as it is loaded.
ElfFile writeSharedObject(const Image &image);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_ELFFILE_H
