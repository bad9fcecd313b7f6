#include "compiler/base/Location.h"

namespace kiln {

SourceLocation sourceLocationOf(mlir::Location location) {
  auto place = llvm::dyn_cast<mlir::FileLineColRange>(location);
  if (!place)
    place = location->findInstanceOf<mlir::FileLineColRange>();
  if (!place)
    return {};
  llvm::StringRef file = place.getFilename();
  return {file == kOwnFileName ? "" : file.str(), place.getStartLine(),
          place.getStartColumn()};
}

} // namespace kiln
