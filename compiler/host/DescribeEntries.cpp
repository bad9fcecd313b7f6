#include "compiler/base/Location.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/Passes.h"
#include "compiler/host/SymbolNames.h"

using namespace mlir;

namespace kiln::host {
namespace {

FailureOr<Parameter> describe(Type type, DictionaryAttr attributes,
                              func::FuncOp function, const Twine &place) {
  auto refuse = [&](StringRef problem, StringRef advice) -> LogicalResult {
    InFlightDiagnostic error = emitError(function.getLoc(), place)
                               << " " << problem << ": " << type;
    error.attachNote() << advice;
    return error;
  };
  Parameter parameter;
  Type element = getElementTypeOrSelf(type);
  if (auto shaped = dyn_cast<ShapedType>(type)) {
    for (int64_t extent : shaped.getShape())
      parameter.shape.push_back(ShapedType::isDynamic(extent) ? -1 : extent);
  }
  if (!element.isIntOrIndexOrFloat() && !isa<ComplexType>(element))
    return refuse("has no C type",
                  "pass numbers, or tensors or memrefs of them");
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    if (!memref::CastOp::areCastCompatible(Type(denseType(type)),
                                           withoutSpace(type)))
      return refuse("is not dense and row-major",
                    "pass a memref without a layout, and view it inside");
    parameter.kind = Parameter::Kind::Memref;
  }
  if (type.isIntOrIndexOrFloat())
    parameter.kind = Parameter::Kind::Scalar;
  if (attributes && attributes.contains("kiln.unsigned"))
    parameter.element = "u";
  llvm::raw_string_ostream(parameter.element) << element;
  return parameter;
}

FailureOr<Entry> describe(func::FuncOp function) {
  Entry entry{.name = function.getName().str(),
              .line = sourceLocationOf(function.getLoc()).line};
  auto describeAll = [&](TypeRange types, ArrayAttr attributes, StringRef what,
                         std::vector<Parameter> &into) {
    for (Type type : types) {
      FailureOr<Parameter> parameter = describe(
          type,
          attributes ? cast<DictionaryAttr>(attributes[into.size()]) : nullptr,
          function, what + Twine(into.size()));
      if (failed(parameter))
        return false;
      into.push_back(*parameter);
    }
    return true;
  };
  if (!describeAll(function.getArgumentTypes(), function.getAllArgAttrs(),
                   "argument ", entry.arguments) ||
      !describeAll(function.getResultTypes(), function.getAllResultAttrs(),
                   "result ", entry.results))
    return failure();
  return entry;
}

LogicalResult checkExternal(func::FuncOp function, const Entry &entry) {
  StringRef name = entry.name;
  if (name.starts_with("kiln_rt") || !llvm::all_of(name, [](char letter) {
        return llvm::isAlnum(letter) || letter == '_';
      }))
    return emitError(function.getLoc(), "the name of an external function must "
                                        "be a C identifier outside 'kiln_rt'");
  for (const Parameter &result : entry.results)
    if (llvm::is_contained(result.shape, -1)) {
      InFlightDiagnostic error =
          emitError(function.getLoc(),
                    "a result of an external function has a dynamic extent");
      error.attachNote() << "pass it a memref to fill instead";
      return error;
    }
  return success();
}

} // namespace

Entry &entryOf(Operation *function, Program &program) {
  StringRef name = function->hasAttr(kEntryAttr) ? kEntryAttr : kShapesAttr;
  return program.entries[function->getAttrOfType<IntegerAttr>(name).getInt()];
}

SmallVector<func::FuncOp> hostFunctions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kEntryAttr) || function->hasAttr(kShapesAttr);
      });
}

LogicalResult describeEntries(ModuleOp module, Compilation &compilation) {
  Program &program = compilation.program;
  Builder builder(module.getContext());
  for (auto function : module.getOps<func::FuncOp>()) {
    for (NamedAttribute attribute :
         llvm::to_vector(function->getDiscardableAttrs()))
      function->removeDiscardableAttr(attribute.getName());
    FailureOr<Entry> entry = describe(function);
    if (failed(entry))
      return failure();
    if (function.isExternal()) {
      if (failed(checkExternal(function, *entry)))
        return failure();
      entry->symbol = entry->name;
      program.externals.push_back(*entry);
      continue;
    }
    function->setAttr(kEntryAttr, builder.getIndexAttr(program.entries.size()));
    program.entries.push_back(*entry);
  }
  chooseSymbols(program, compilation.options.prefix);
  return success();
}

} // namespace kiln::host
