#ifndef KILN_COMPILER_GRAPH_WEIGHTS_H
#define KILN_COMPILER_GRAPH_WEIGHTS_H

#include "compiler/base/Compilation.h"
#include "compiler/expr/Scalar.h"
#include "compiler/fold/Constant.h"

namespace kiln {

/// The tensor constants of a module.
class Weights {
public:
  explicit Weights(const Compilation &compilation) : compilation(compilation) {}

  struct Entry {
    /// Null if every element is `splat`.
    Constant::Ref constant;
    /// As `constant` holds them, which may be narrower than the module does.
    Scalar type;
    Bits splat = 0;
  };

  const Entry &entryOf(mlir::ElementsAttr elements, Scalar type);

private:
  Entry read(mlir::ElementsAttr elements, Scalar type) const;

  const Compilation &compilation;
  llvm::DenseMap<mlir::Attribute, Entry> entries;
};

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_WEIGHTS_H
