#include "compiler/import/Advice.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace kiln {
namespace {

StringRef conversionFrom(StringRef dialect) {
  return llvm::StringSwitch<StringRef>(dialect)
      .Cases({"stablehlo", "chlo", "vhlo", "mhlo"},
             "convert it with 'torch-mlir-opt --stablehlo-legalize-to-linalg', "
             "or the same pass of 'stablehlo-opt'")
      .Cases(
          {"torch", "torch_c"},
          "export with output_type=\"linalg-on-tensors\", or convert it with "
          "'torch-mlir-opt --torch-backend-to-linalg-on-tensors-backend-"
          "pipeline'")
      .Case("onnx", "import the model with 'torch-mlir-import-onnx', and lower "
                    "it to linalg with 'torch-mlir-opt'")
      .Case("llvm", "submit the module from before its lowering to LLVM, or "
                    "compile it with 'mlir-translate --mlir-to-llvmir' and "
                    "'llc'")
      .Cases(
          {"gpu", "nvvm", "nvgpu", "rocdl", "amdgpu", "spirv"},
          "kiln compiles for CPUs: submit the linalg or scf form from before "
          "the mapping to a GPU")
      .Case("sparse_tensor", "drop the encodings to compute on dense tensors, "
                             "or lower them with 'mlir-opt --sparsification-"
                             "and-bufferization'")
      .Case("shape", "convert it with 'mlir-opt --shape-to-shape-lowering "
                     "--convert-shape-to-std --convert-shape-constraints'")
      .Case("quant", "convert it with 'mlir-opt --lower-quant-ops "
                     "--strip-func-quant-types'")
      .Default("lower it to the linalg, tensor, arith, math and scf dialects");
}

/// What took the place of an op that MLIR has dropped.
StringRef successorOf(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"func", "builtin.func"}, "'func.func'")
      .Cases({"constant", "std.constant"}, "'arith.constant'")
      .Case("std.return", "'func.return'")
      .Case("br", "'cf.br'")
      .Case("cond_br", "'cf.cond_br'")
      .Case("assert", "'cf.assert'")
      .Case("select", "'arith.select'")
      .Cases({"splat", "vector.splat"}, "'vector.broadcast' or 'tensor.splat'")
      .Case("arith.maxf", "'arith.maximumf', or 'arith.maxnumf' to skip NaN")
      .Case("arith.minf", "'arith.minimumf', or 'arith.minnumf' to skip NaN")
      .Case("math.abs", "'math.absf'")
      .Case("linalg.init_tensor", "'tensor.empty'")
      .Case("linalg.pad_tensor", "'tensor.pad'")
      .Case("linalg.tensor_collapse_shape", "'tensor.collapse_shape'")
      .Case("linalg.tensor_expand_shape", "'tensor.expand_shape'")
      .Case("linalg.indexed_generic", "'linalg.generic' with 'linalg.index'")
      .Cases({"linalg.elemwise_unary", "linalg.elemwise_binary"},
             "'linalg.elementwise'")
      .Cases({"linalg.matmul_transpose_a", "linalg.matmul_transpose_b"},
             "'linalg.matmul' with 'indexing_maps'")
      .Cases({"linalg.batch_matmul_transpose_a",
              "linalg.batch_matmul_transpose_b"},
             "'linalg.batch_matmul' with 'indexing_maps'")
      .Case("linalg.matmul_unsigned", "'linalg.matmul' with 'cast_unsigned'")
      .Case("tensor.pack", "'linalg.pack'")
      .Case("tensor.unpack", "'linalg.unpack'")
      .Case("bufferization.to_memref", "'bufferization.to_buffer'")
      .Case("scf.foreach_thread", "'scf.forall'")
      .Case("vector.extractelement", "'vector.extract'")
      .Case("vector.insertelement", "'vector.insert'")
      .Cases({"tosa.div", "tosa.int_div"}, "'tosa.intdiv'")
      .Case("tosa.fully_connected", "'tosa.conv2d' or 'tosa.matmul'")
      .Default("");
}

/// The first group of `pattern` in `text`, or nothing.
StringRef capture(StringRef pattern, StringRef text) {
  SmallVector<StringRef> groups;
  return llvm::Regex(pattern).match(text, &groups) ? groups[1] : "";
}

StringRef missingDialect(StringRef message, StringRef line) {
  if (message.starts_with("operation being parsed with an unregistered"))
    return capture(R"("([a-z_0-9]+)\.[^"]*" *\()", line);
  if (message.contains("created with unregistered dialect"))
    return capture(R"([!#]"?([a-z_0-9]+))", message);
  if (message.starts_with("Dialect `"))
    return capture("`([a-z_0-9]+)' not found", message);
  return capture("^dialect '([a-z_0-9]+)' is unknown", message);
}

} // namespace

Diagnostic refuseDialect(Location location, StringRef dialect) {
  Diagnostic error(location, DiagnosticSeverity::Error);
  error << "kiln does not take the '" << dialect.str() << "' dialect";
  error.attachNote() << conversionFrom(dialect);
  return error;
}

void adviseOnUnknownOp(Diagnostic &error, StringRef name) {
  StringRef successor = successorOf(name);
  MLIRContext *context = error.getLocation().getContext();
  if (!successor.empty())
    error.attachNote() << "that is a name from an older MLIR; today it is "
                       << successor;
  else if (RegisteredOperationName::lookup("arith." + name.str(), context))
    error.attachNote() << "that is a name from an older MLIR; today it is "
                       << "'arith." << name.str() << "'";
  else if (!name.contains('.'))
    error.attachNote() << "kiln reads MLIR, in which an op has a name such as "
                          "'func.func'";
}

void explainParseError(Diagnostic &error, StringRef line) {
  std::string message = error.str();
  StringRef op = capture("custom op '([^']+)' is unknown", message);
  StringRef dialect = missingDialect(message, line);
  if (!dialect.empty())
    error = refuseDialect(error.getLocation(), dialect);
  else if (!op.empty())
    adviseOnUnknownOp(error, op);
  else if (StringRef(message).contains("expected 'output_shape'"))
    error.attachNote() << "that is the syntax of an older MLIR; today "
                          "'output_shape [...]' lists the result's extents";
}

} // namespace kiln
