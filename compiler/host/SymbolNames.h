#ifndef KILN_COMPILER_HOST_SYMBOLNAMES_H
#define KILN_COMPILER_HOST_SYMBOLNAMES_H

#include "compiler/base/Program.h"

#include "llvm/ADT/StringRef.h"

namespace kiln::host {

/// Whether C, C++, their libraries or the header already use `name`.
bool isReservedName(llvm::StringRef name);

/// Gives each entry a symbol: `prefix` and its name, changed only as far as
/// needed to declare it, and the names that derive from it, in C and in C++.
void chooseSymbols(Program &program, const std::string &prefix);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_SYMBOLNAMES_H
