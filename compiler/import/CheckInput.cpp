#include "compiler/import/Advice.h"
#include "compiler/import/Limits.h"
#include "compiler/import/Passes.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_CHECKINPUTPASS
#include "compiler/import/Passes.h.inc"

namespace {

constexpr StringLiteral kAdmittedDialects[] = {
    "affine", "arith",  "bufferization", "builtin", "cf",     "complex",
    "func",   "index",  "linalg",        "math",    "memref", "ml_program",
    "scf",    "tensor", "tm_tensor",     "tosa",    "ub",     "vector"};

LogicalResult checkDialect(StringRef dialect, Location location) {
  if (llvm::is_contained(kAdmittedDialects, dialect))
    return success();
  location.getContext()->getDiagEngine().emit(refuseDialect(location, dialect));
  return failure();
}

/// Why kiln does not take the op with this name, or nothing.
StringRef objectionTo(StringRef name) {
  if (name == "vector.print")
    return "an object has no runtime to print with; return the value instead";
  if (name.contains(".dma_"))
    return "use 'memref.copy'";
  if (name == "vector.vscale")
    return "give each vector a fixed length";
  if (name == "func.call_indirect" || name == "func.constant")
    return "call each function by its name";
  if (name == "builtin.module")
    return "move its functions to the outermost module";
  if (name.starts_with("linalg.winograd"))
    return "submit the convolution itself";
  if (name.starts_with("tosa.variable"))
    return "a call keeps no state: pass it as an argument and return it";
  if (name.starts_with("ml_program.") && name != "ml_program.global" &&
      name != "ml_program.global_load" &&
      name != "ml_program.global_load_const")
    return "of 'ml_program' it takes only constant globals and their loads";
  return "";
}

LogicalResult checkGlobal(Operation *op, bool isMutable, bool hasValue) {
  StringRef name = SymbolTable::getSymbolName(op);
  if (isMutable)
    return op->emitError("global '").append(name, "' is mutable").attachNote()
           << "a call keeps no state: pass it as a 'memref' argument, or take "
              "it as an argument and return its new value";
  if (!hasValue)
    return op->emitError("global '") << name << "' has no value";
  return success();
}

bool isSupportedScalar(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<FloatType>(complex.getElementType()) &&
           isSupportedScalar(complex.getElementType());
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() >= 1 && integer.getWidth() <= 64;
  return isa<IndexType, BFloat16Type, Float16Type, Float32Type, Float64Type>(
      type);
}

LogicalResult checkType(Type type, Location location);

LogicalResult checkShapedType(ShapedType type, Location location) {
  if (!type.hasRank())
    return emitError(location).append(type, " is unranked").attachNote()
           << "give it a rank, as in 'tensor<?x?xf32>'";
  if (type.getRank() > kMaxRank)
    return emitError(location, "rank ")
           << type.getRank() << " is above the limit of " << kMaxRank;
  auto vector = dyn_cast<VectorType>(type);
  if (vector && vector.isScalable())
    return emitError(location, "kiln does not take scalable vectors");

  if (isa<BaseMemRefType>(type.getElementType()))
    return emitError(location, "kiln does not take memrefs as elements");

  uint64_t elements = 1;
  for (int64_t extent : type.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(extent, 1));
  uint64_t limit = vector ? kMaxVectorElements : kMaxTensorElements;
  if (elements > limit)
    return emitError(location)
           << type << " has more than the limit of " << limit << " elements";

  // Other widths take more bytes in memory than in a constant.
  auto integer = dyn_cast<IntegerType>(type.getElementType());
  if (integer && !vector && integer.getWidth() > 8 &&
      !llvm::is_contained({16u, 32u, 64u}, integer.getWidth()))
    return emitError(location, "kiln does not take elements of type ")
               .append(integer)
               .attachNote()
           << "widen them to 16, 32 or 64 bits";
  return checkType(type.getElementType(), location);
}

LogicalResult checkType(Type type, Location location) {
  if (failed(checkDialect(type.getDialect().getNamespace(), location)))
    return failure();
  if (auto shaped = dyn_cast<ShapedType>(type))
    return checkShapedType(shaped, location);
  if (isSupportedScalar(type) || type.getDialect().getNamespace() == "tosa")
    return success();
  return emitError(location, "kiln does not take values of type ") << type;
}

class Checker {
public:
  LogicalResult check(Operation *op) {
    if (names.insert(op->getName()).second && failed(checkName(op)))
      return failure();
    if (auto global = dyn_cast<memref::GlobalOp>(op))
      return checkGlobal(op, !global.getConstant(),
                         !global.isExternal() && !global.isUninitialized());
    if (auto global = dyn_cast<ml_program::GlobalOp>(op))
      return checkGlobal(op, global.getIsMutable(),
                         isa_and_nonnull<TypedAttr>(global.getValueAttr()));
    if (auto function = dyn_cast<func::FuncOp>(op))
      if (failed(checkTypes(function.getArgumentTypes(), op)) ||
          failed(checkTypes(function.getResultTypes(), op)))
        return failure();
    // TOSA's lowering infers the ranks that its ops leave out.
    if (op->getName().getDialectNamespace() == "tosa" &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
      return success();
    return checkTypes(op->getResultTypes(), op);
  }

private:
  static LogicalResult checkName(Operation *op) {
    if (failed(checkDialect(op->getName().getDialectNamespace(), op->getLoc())))
      return failure();
    StringRef objection = objectionTo(op->getName().getStringRef());
    if (objection.empty())
      return success();
    return op->emitError("kiln does not take '")
               .append(op->getName(), "'")
               .attachNote()
           << objection;
  }

  LogicalResult checkTypes(TypeRange range, Operation *op) {
    for (Type type : range)
      if (types.insert(type).second && failed(checkType(type, op->getLoc())))
        return failure();
    return success();
  }

  DenseSet<OperationName> names;
  DenseSet<Type> types;
};

struct CheckInput : impl::CheckInputPassBase<CheckInput> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Checker checker;
    if (module.getBody()
            ->walk<WalkOrder::PreOrder>(
                [&](Operation *op) { return WalkResult(checker.check(op)); })
            .wasInterrupted())
      return signalPassFailure();

    for (Operation &op : module.getOps())
      if (!isa<func::FuncOp, memref::GlobalOp, ml_program::GlobalOp>(op)) {
        op.emitOpError("is outside any function");
        return signalPassFailure();
      }
    if (llvm::none_of(module.getOps<func::FuncOp>(),
                      [](func::FuncOp op) { return op.isPublic(); })) {
      module.emitError("the module has no public function").attachNote()
          << "each 'func.func' that is not 'private' becomes an entry point";
      return signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace kiln
