#include "compiler/emit/KernelCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace kiln {
namespace {

constexpr llvm::StringLiteral kFormat = "kiln kernel 1";
constexpr size_t kDigestDigits = 2 * LLVM_BLAKE3_OUT_LEN;

std::string digestOf(std::initializer_list<llvm::StringRef> fields) {
  llvm::BLAKE3 hasher;
  for (llvm::StringRef field : fields) {
    hasher.update(std::to_string(field.size()) + ":");
    hasher.update(field);
  }
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

} // namespace

std::string kernelKey(const CodePiece &piece, const Target &target,
                      bool small) {
  return digestOf({kFormat, target.triple, target.cpu, target.features,
                   small ? "small" : "fast", std::to_string(int(piece.role)),
                   std::to_string(int(piece.cleanup)), piece.identity});
}

std::string sealKernel(std::string_view key, std::string code) {
  code += digestOf({kFormat, key, code});
  return code;
}

std::optional<std::string> openKernel(std::string_view key, std::string entry) {
  if (entry.size() < kDigestDigits)
    return std::nullopt;
  std::string checksum = entry.substr(entry.size() - kDigestDigits);
  entry.resize(entry.size() - kDigestDigits);
  if (checksum != digestOf({kFormat, key, entry}))
    return std::nullopt;
  return entry;
}

} // namespace kiln
