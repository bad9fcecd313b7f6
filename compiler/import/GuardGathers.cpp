#include "compiler/import/Passes.h"
#include "compiler/import/TensorBuilder.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_GUARDGATHERSPASS
#include "compiler/import/Passes.h.inc"

namespace {

Value zeroOf(TensorBuilder &b, Type type) {
  auto pair = dyn_cast<ComplexType>(type);
  if (!pair)
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  Attribute part = b.getZeroAttr(pair.getElementType());
  return complex::ConstantOp::create(b, type, b.getArrayAttr({part, part}));
}

/// Returns what stands for the element from now on.
Value guard(tensor::ExtractOp gather, const DenseSet<Value> &data) {
  TensorBuilder b(gather);
  Value isInside;
  for (auto [dimension, index] : llvm::enumerate(gather.getIndicesMutable())) {
    if (!data.contains(index.get()))
      continue;
    b.setInsertionPointAfterValue(gather.getTensor());
    Value extent = b.createOrFold<tensor::DimOp>(gather.getTensor(), dimension);
    b.setInsertionPoint(gather);
    Value fits = arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                       index.get(), extent);
    index.set(arith::SelectOp::create(b, fits, index.get(), b.index(0)));
    isInside = isInside ? arith::AndIOp::create(b, isInside, fits) : fits;
  }
  if (!isInside)
    return gather;
  b.setInsertionPointAfter(gather);
  auto choice =
      arith::SelectOp::create(b, isInside, gather, zeroOf(b, gather.getType()));
  gather.getResult().replaceAllUsesExcept(choice, choice);
  return choice;
}

void guardGathers(Block &body) {
  // The values that come from a tensor's elements, and not just from positions.
  DenseSet<Value> data(body.args_begin(), body.args_end());
  auto isData = [&](Value value) { return data.contains(value); };
  body.walk([&](Operation *op) {
    if (auto gather = dyn_cast<tensor::ExtractOp>(op))
      data.insert(guard(gather, data));
    else if (op->getNumRegions() || llvm::any_of(op->getOperands(), isData))
      data.insert_range(op->getResults());
  });
}

struct GuardGathers : impl::GuardGathersPassBase<GuardGathers> {
  void runOnOperation() override {
    getOperation().walk(
        [](linalg::LinalgOp op) { guardGathers(*op.getBlock()); });
  }
};

} // namespace
} // namespace kiln
