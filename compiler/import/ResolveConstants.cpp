#include "compiler/import/ResolveConstants.h"

#include "compiler/import/Limits.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace kiln {
namespace {

/// Integer constants up to this size may well be shapes or permutations.
constexpr int64_t kMaxShapeElements = 16;

bool isNumber(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    type = complex.getElementType();
  return type.isIntOrIndexOrFloat();
}

LogicalResult checkForm(ElementsAttr constant, Location location) {
  ShapedType type = constant.getShapedType();
  if (isa<SparseElementsAttr>(constant))
    return emitError(location, "kiln does not take sparse constants")
               .attachNote()
           << "write it as 'dense<...>'";
  if (!type.hasStaticShape() || !isNumber(type.getElementType()))
    return emitError(location, "kiln does not take constants of type ") << type;
  uint64_t bytes = constantElementBytes(type.getElementType());
  for (uint64_t extent : type.getShape())
    bytes = llvm::SaturatingMultiply(bytes, extent);
  if (bytes > kMaxConstantBytes)
    return emitError(location, "constant of type ")
           << type << " is larger than the limit of "
           << (kMaxConstantBytes >> 30) << " GiB";
  return success();
}

DenseElementsAttr toDense(ShapedType type, ConstantBytes bytes, bool isPacked) {
  std::vector<char> data(bytes.size());
  bytes.read(0, std::as_writable_bytes(std::span(data)));
  if (isPacked || !type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, data);
  return DenseElementsAttr::get(type, ArrayRef(llvm::to_vector_of<bool>(data)));
}

FailureOr<Attribute> resolve(DenseResourceElementsAttr resource,
                             Location location, bool zeroFillElided,
                             Constants &constants) {
  ShapedType type = resource.getType();
  StringRef name = resource.getRawHandle().getKey();
  // Only bytecode has blobs of its own.
  if (const AsmResourceBlob *blob = resource.getRawHandle().getBlob())
    constants.addResource(name, ConstantBytes::raw({blob->getData().data(),
                                                    blob->getData().size()}));

  ConstantBytes bytes = constants.bytesOf(resource);
  if (bytes.isElided() && !zeroFillElided) {
    InFlightDiagnostic error = emitError(location);
    if (name == "__elided__")
      error << "the data of this constant was elided";
    else
      error << "resource '" << name << "' has no data in this file";
    error.attachNote() << "print the module with its constants, or pass "
                          "--zero-fill-elided to take them as zeros";
    return error;
  }

  uint64_t count = type.getNumElements();
  uint64_t size = count * constantElementBytes(type.getElementType());
  // MLIR 22 prints eight `i1`s to a byte, and later versions one.
  if (bytes.size() != size && type.getElementType().isInteger(1) &&
      bytes.size() == llvm::divideCeil(count, 8))
    return toDense(type, bytes, /*isPacked=*/true);
  if (bytes.size() != size)
    return emitError(location, "constant has ")
           << bytes.size() << " bytes of data, but " << type << " needs "
           << size;

  bool isSmall = count <= 1 || (type.getElementType().isIntOrIndex() &&
                                count <= kMaxShapeElements);
  if (isa<VectorType>(type) || (isSmall && !bytes.isElided()))
    return toDense(type, bytes, /*isPacked=*/false);
  return resource;
}

} // namespace

LogicalResult resolveConstants(Operation *op, bool zeroFillElided,
                               Constants &constants) {
  // These are the attributes in which the admitted dialects hold tensors.
  for (StringRef name : {"value", "values", "initial_value"}) {
    auto constant = dyn_cast_or_null<ElementsAttr>(
        op->getInherentAttr(name).value_or(nullptr));
    if (!constant)
      continue;
    if (failed(checkForm(constant, op->getLoc())))
      return failure();
    auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
    if (!resource)
      continue;
    FailureOr<Attribute> resolved =
        resolve(resource, op->getLoc(), zeroFillElided, constants);
    if (failed(resolved))
      return failure();
    op->setAttr(name, *resolved);
  }
  return success();
}

} // namespace kiln
