// The sizes past which import refuses a module. docs/input.md states each.

#ifndef KILN_COMPILER_IMPORT_LIMITS_H
#define KILN_COMPILER_IMPORT_LIMITS_H

#include <cstdint>

namespace kiln {

/// Brackets in text, and regions in any module. MLIR recurses on both.
inline constexpr unsigned kMaxNesting = 256;
/// Operators in one affine expression, on which MLIR recurses too.
inline constexpr unsigned kMaxAffineOperators = 1024;
/// MLIR reads a number, or a shape, in quadratic time.
inline constexpr unsigned kMaxNumberLength = 4096;
/// The uses of aliases within one, once it is written out.
inline constexpr unsigned kMaxAliasesInOne = 65536;
/// The ops that inlining may add to a module.
inline constexpr uint64_t kMaxInlinedOps = 1'000'000;
inline constexpr unsigned kMaxRank = 32;
inline constexpr uint64_t kMaxConstantBytes = uint64_t(1) << 34;
/// Keeps every static size and offset far from overflow.
inline constexpr uint64_t kMaxTensorElements = uint64_t(1) << 40;
inline constexpr uint64_t kMaxVectorElements = uint64_t(1) << 14;

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_LIMITS_H
