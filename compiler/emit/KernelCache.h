#ifndef KILN_COMPILER_EMIT_KERNELCACHE_H
#define KILN_COMPILER_EMIT_KERNELCACHE_H

#include "compiler/base/Program.h"
#include "compiler/base/Target.h"

#include <string_view>

namespace kiln {

/// 64 hex digits that cover all that decides a piece's machine code, besides
/// the compiler's build. Options act on it only through the piece's identity.
std::string kernelKey(const CodePiece &piece, const Target &target, bool small);

/// A cache entry: `code` and a checksum that binds it to `key`.
std::string sealKernel(std::string_view key, std::string code);

/// The code in an entry, unless it is damaged or belongs to another key.
std::optional<std::string> openKernel(std::string_view key, std::string entry);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_KERNELCACHE_H
