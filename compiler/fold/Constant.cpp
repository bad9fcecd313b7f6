#include "compiler/fold/Constant.h"

#include "compiler/base/HugePages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

#include <cstring>

namespace kiln {

Constant::Constant(std::string_view definition, uint64_t size, unsigned depth,
                   Writer writer)
    : symbol("data_" + llvm::toHex(llvm::BLAKE3::hash<12>(
                                       llvm::arrayRefFromStringRef(definition)),
                                   /*LowerCase=*/true)),
      size(size), depth(depth), writer(std::move(writer)) {}

Constant::Bytes Constant::bytes() const {
  std::lock_guard lock(mutex);
  if (Bytes known = held.lock())
    return known;
  std::shared_ptr<std::byte[]> made(new std::byte[size]);
  adviseHugePages(made.get(), size);
  // The module's own constants fill every byte.
  if (depth > 0)
    std::memset(made.get(), 0, size);
  if (!writer({made.get(), size}))
    return nullptr;
  if (depth > 0)
    kept = made;
  held = made;
  return made;
}

DataPiece Constant::pieceOf(Ref constant) {
  return {constant->symbol, constant->size,
          [constant](std::span<std::byte> into) { constant->writer(into); }};
}

} // namespace kiln
