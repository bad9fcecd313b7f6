#ifndef KILN_COMPILER_IMPORT_SKELETON_H
#define KILN_COMPILER_IMPORT_SKELETON_H

#include "compiler/import/SourceText.h"

#include "mlir/IR/Location.h"

#include <string>
#include <vector>

namespace kiln {

/// A module's text, less what MLIR's parser should not see: weights, trailing
/// `loc(...)`s and the file's metadata. Every line keeps its number.
struct Skeleton {
  /// On `line`, columns from `column` on lie `distance` further in the source.
  struct Shift {
    uint32_t line;
    uint32_t column;
    int64_t distance;
  };

  std::string text;
  /// Ascending.
  std::vector<Shift> shifts;

  /// Turns a place in `text` into the same place in the source.
  mlir::Location locate(mlir::Location location) const;
};

enum class Digits { CheckedNow, CheckedWhenRead };

/// Scans `source` once, and adds views of its blobs and of its long hex
/// literals to `constants`. Fails, with an error, on a bad hex digit, on bad
/// metadata, and on nesting that would overflow the parser's stack.
mlir::FailureOr<Skeleton> extractSkeleton(SourceText &source,
                                          mlir::MLIRContext &context,
                                          Constants &constants, Digits digits);

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_SKELETON_H
