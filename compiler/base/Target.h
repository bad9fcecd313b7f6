#ifndef KILN_COMPILER_BASE_TARGET_H
#define KILN_COMPILER_BASE_TARGET_H

#include <cstdint>
#include <string>

namespace kiln {

enum class Architecture { X86, AArch64 };

/// One resolved CPU: all that schedules and code generation know about it.
struct Target {
  Architecture architecture = Architecture::X86;
  std::string triple = "x86_64-unknown-linux-gnu";
  std::string cpu = "x86-64";
  /// LLVM's feature string, normalized.
  std::string features;

  unsigned vectorBytes = 16;
  unsigned vectorRegisters = 16;
  uint64_t l1Bytes = 32 << 10;
  uint64_t l2Bytes = 256 << 10;
  /// How fast one core streams from memory.
  double memoryBytesPerCycle = 5;
  /// Integer and logic instructions need not wait for the multipliers' pipes.
  bool hasSparePipes = false;

  bool hasFma = false;
  /// Converts vectors between f16 and f32: F16C, or NEON.
  bool hasHalfConversion = false;
  /// Integer arithmetic at full vector width: false only for AVX without AVX2.
  bool hasWideIntegers = true;
  /// Sums four byte products into each lane: VNNI at full width, or `dotprod`.
  bool hasInt8Dot = false;
  /// Sums two bf16 products into each lane: `avx512bf16`.
  bool hasBf16Dot = false;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_TARGET_H
