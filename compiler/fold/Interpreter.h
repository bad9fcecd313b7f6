// Runs a formula a block of points at a time.

#ifndef KILN_COMPILER_FOLD_INTERPRETER_H
#define KILN_COMPILER_FOLD_INTERPRETER_H

#include "compiler/fold/Evaluate.h"

namespace kiln::fold {

/// The last `blockRank` of the formula's vars span a block; the others are
/// loops around it. Both come outermost first. Each node is computed in the
/// outermost loop that it can be, and once for a block if it does not vary
/// within it. The formula holds no Math, and its pool is added to.
bool interpret(const Formula &formula, size_t blockRank, BufferBytes bytesOf,
               std::span<std::byte> output);

} // namespace kiln::fold

#endif // KILN_COMPILER_FOLD_INTERPRETER_H
