#ifndef KILN_COMPILER_HOST_REMARKS_H
#define KILN_COMPILER_HOST_REMARKS_H

#include "compiler/base/Location.h"
#include "compiler/host/Passes.h"

#include <set>

namespace kiln::host {

/// Adds each distinct remark on a function to the program. It drops those on a
/// `_result_shapes` function, which only repeats parts of its entry.
class Remarks {
public:
  Remarks(mlir::Operation *function, Program &program)
      : isKept(function->hasAttr(kEntryAttr)), program(program) {}

  void add(llvm::StringRef kind, mlir::Operation *op,
           const llvm::Twine &message) {
    Remark remark = {kind.str(), sourceLocationOf(op->getLoc()).line,
                     message.str()};
    if (isKept && seen.emplace(remark.line, remark.message).second)
      program.remarks.push_back(std::move(remark));
  }

private:
  bool isKept;
  Program &program;
  std::set<std::pair<uint32_t, std::string>> seen;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_REMARKS_H
