#include "compiler/host/Buffers.h"

#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {

uint64_t storageBytes(Type element) {
  if (auto pair = dyn_cast<ComplexType>(element))
    return 2 * storageBytes(pair.getElementType());
  if (auto vector = dyn_cast<VectorType>(element)) {
    // LLVM pads each row to a power of two.
    int64_t lanes = vector.getRank() ? vector.getShape().back() : 1;
    return vector.getNumElements() / lanes *
           llvm::PowerOf2Ceil(lanes * storageBytes(vector.getElementType()));
  }
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  return llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8));
}

MemRefType denseType(Type shaped) {
  auto type = cast<ShapedType>(shaped);
  return MemRefType::get(type.getShape(), type.getElementType());
}

Type withoutSpace(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !buffer.getMemorySpace())
    return type;
  return MemRefType(MemRefType::Builder(buffer).setMemorySpace({}));
}

MemRefType addressType(MLIRContext *context) {
  return MemRefType::get({}, IntegerType::get(context, 8));
}

bool isDense(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.getLayout().isIdentity();
}

Value productOf(OpBuilder &builder, Location loc,
                ArrayRef<OpFoldResult> factors) {
  Value product = arith::ConstantIndexOp::create(builder, loc, 1);
  for (OpFoldResult factor : factors)
    product = builder.createOrFold<arith::MulIOp>(
        loc, product, getValueOrCreateConstantIndexOp(builder, loc, factor));
  return product;
}

OpFoldResult extentOf(OpBuilder &builder, Location loc, Value buffer,
                      int64_t dim) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.isDynamicDim(dim))
    return builder.getIndexAttr(type.getDimSize(dim));
  if (auto view = buffer.getDefiningOp<ViewOp>())
    return view.getExtents()[type.getDynamicDimIndex(dim)];
  if (auto expand = buffer.getDefiningOp<memref::ExpandShapeOp>())
    return expand.getMixedOutputShape()[dim];
  if (auto change = buffer.getDefiningOp<memref::CastOp>())
    return extentOf(builder, loc, change.getSource(), dim);
  if (auto collapse = buffer.getDefiningOp<memref::CollapseShapeOp>()) {
    ReassociationIndices group = collapse.getReassociationIndices()[dim];
    return productOf(builder, loc, llvm::map_to_vector(group, [&](int64_t at) {
                       return extentOf(builder, loc, collapse.getSrc(), at);
                     }));
  }
  return builder.createOrFold<memref::DimOp>(loc, buffer, dim);
}

SmallVector<OpFoldResult> extentsOf(OpBuilder &builder, Location loc,
                                    Value buffer) {
  SmallVector<OpFoldResult> extents;
  for (int64_t i = 0; i < cast<MemRefType>(buffer.getType()).getRank(); ++i)
    extents.push_back(extentOf(builder, loc, buffer, i));
  return extents;
}

SmallVector<Value> dynamicExtents(OpBuilder &builder, Location loc,
                                  ShapedType type,
                                  ArrayRef<OpFoldResult> extents) {
  SmallVector<Value> values;
  for (int64_t i = 0; i < type.getRank(); ++i)
    if (type.isDynamicDim(i))
      values.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, extents[i]));
  return values;
}

Value allocate(OpBuilder &builder, Location loc, Type type,
               ArrayRef<OpFoldResult> extents) {
  MemRefType dense = denseType(type);
  return memref::AllocOp::create(builder, loc, dense,
                                 dynamicExtents(builder, loc, dense, extents));
}

Value copyOf(OpBuilder &builder, Location loc, Type type, Value buffer) {
  Value copy = allocate(builder, loc, type, extentsOf(builder, loc, buffer));
  memref::CopyOp::create(builder, loc, buffer, copy);
  return copy;
}

Value viewAs(OpBuilder &builder, Location loc, Value buffer, Type type,
             ArrayRef<OpFoldResult> extents) {
  MemRefType dense = denseType(type);
  Value source = beforeReshapes(buffer);
  if (source.getType() == dense && dense.hasStaticShape() && dense.getRank())
    return source;
  return ViewOp::create(builder, loc, dense, source, Value(),
                        dynamicExtents(builder, loc, dense, extents));
}

Value beforeReshapes(Value buffer) {
  while (Operation *op = buffer.getDefiningOp()) {
    auto view = dyn_cast<ViewOp>(op);
    bool reshapes = view ? !view.getOffset()
                         : isa<memref::CastOp, memref::CollapseShapeOp,
                               memref::ExpandShapeOp>(op);
    if (!reshapes || !isDense(op->getOperand(0)))
      break;
    buffer = op->getOperand(0);
  }
  return buffer;
}

Value viewedBy(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (auto distinct = dyn_cast_if_present<memref::DistinctObjectsOp>(op))
    return distinct.getOperand(cast<OpResult>(buffer).getResultNumber());
  bool views = isa_and_present<ViewOp, ViewLikeOpInterface, memref::TransposeOp,
                               memref::ExtractStridedMetadataOp>(op);
  return views ? op->getOperand(0) : Value();
}

Value rootOf(Value buffer) {
  while (Value source = viewedBy(buffer))
    buffer = source;
  return buffer;
}

bool mayOverlap(Value left, Value right) {
  enum Kind { Distinct, Shared, Unknown };
  auto kindOf = [](Value root) {
    if (Operation *op = root.getDefiningOp())
      return isa<memref::AllocOp, memref::AllocaOp, DataOp>(op) ? Distinct
                                                                : Unknown;
    auto argument = cast<BlockArgument>(root);
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    if (!function || !argument.getOwner()->isEntryBlock())
      return Unknown;
    return function.getArgAttr(argument.getArgNumber(), kNoAliasAttr) ? Distinct
                                                                      : Shared;
  };
  return left == right || kindOf(left) + kindOf(right) >= Unknown;
}

Value ConstantPool::bufferOf(OpBuilder &builder, Location loc,
                             ElementsAttr constant) {
  std::string &symbol = symbols[constant];
  if (symbol.empty()) {
    symbol = llvm::formatv("{0}.{1}", stem, symbols.size() - 1);
    ConstantBytes bytes = compilation.constants.bytesOf(constant);
    compilation.program.data.push_back(
        {symbol, bytes.size(),
         [bytes](std::span<std::byte> into) { bytes.read(0, into); }});
  }
  return DataOp::create(builder, loc, denseType(constant.getType()), symbol);
}

} // namespace kiln::host
