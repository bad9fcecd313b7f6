#include "compiler/dialect/KilnOps.h"
#include "compiler/host/CFunction.h"
#include "compiler/host/EntryPoints.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Runtime.h"
#include "compiler/host/Upstream.h"

#include "llvm/Bitcode/BitcodeWriter.h"

using namespace mlir;

namespace kiln::host {
namespace {

constexpr StringLiteral kKernelName = "kiln.kernel";

Cleanup cleanupFor(func::FuncOp function, const Compilation &compilation) {
  if (compilation.options.optimize && !compilation.leanness &&
      holdsOp(function, llvm::IsaPred<scf::ForOp, scf::ParallelOp,
                                      linalg::LinalgOp, memref::CopyOp>))
    return Cleanup::Loops;
  bool isPlain = !holdsOp(function, [](Operation *op) {
    return !isa<func::FuncOp, func::ReturnOp, cf::AssertOp>(op) &&
           !isa<arith::ArithDialect, KilnDialect>(op->getDialect());
  });
  return isPlain ? Cleanup::Light : Cleanup::Full;
}

/// As bitcode, the IR can go to any thread, and is its own identity.
CodePiece pieceOf(const llvm::Module &module, StringRef symbol, PieceRole role,
                  Cleanup cleanup) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  auto build = [bitcode](llvm::Module &into, const std::string &name) {
    linkBitcode(into, bitcode);
    if (llvm::Function *kernel = into.getFunction(kKernelName))
      kernel->setName(name);
  };
  return {.symbol = symbol.str(),
          .identity = bitcode,
          .build = build,
          .role = role,
          .cleanup = cleanup};
}

/// Gives `body` the signature of a kernel. Inlining keeps what its parameters
/// say about aliases.
void wrapAsKernel(llvm::Function &body) {
  llvm::IRBuilder<> builder(body.getContext());
  llvm::Type *word = builder.getInt64Ty();
  auto *kernel = llvm::Function::Create(
      llvm::FunctionType::get(
          body.getReturnType(),
          {builder.getPtrTy(), word, word, builder.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage, kKernelName, body.getParent());
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(body.getContext(), "", kernel));
  SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &parameter : llvm::drop_end(body.args(), 2))
    arguments.push_back(builder.CreateLoad(
        parameter.getType(), builder.CreateConstGEP1_64(word, kernel->getArg(0),
                                                        parameter.getArgNo())));
  arguments.append({kernel->getArg(1), kernel->getArg(2)});
  builder.CreateRet(builder.CreateCall(&body, arguments));
  body.setLinkage(llvm::GlobalValue::InternalLinkage);
  body.addFnAttr(llvm::Attribute::AlwaysInline);
}

LogicalResult emitKernel(func::FuncOp source, Compilation &compilation,
                         LlvmLowering &lowering) {
  OwningOpRef<func::FuncOp> copy = source.clone();
  CFunction function(copy->getBody(), {}, source.getAllArgAttrs(),
                     IntegerType::get(source.getContext(), 32));
  // The launch lists the messages in this order.
  int32_t failures = 0;
  function.op().walk([&](cf::AssertOp check) {
    function.builder.setInsertionPoint(check);
    function.require(check.getArg(), ++failures);
    check.erase();
  });
  std::unique_ptr<llvm::Module> module = function.translate(lowering, "body");
  if (!module)
    return failure();
  wrapAsKernel(*module->getFunction("body"));

  CodePiece piece =
      pieceOf(*module, source.getName(), PieceRole::Kernel,
              std::max(Cleanup::Full, cleanupFor(source, compilation)));
  piece.facts.family = "loops";
  llvm::append_range(
      piece.facts.lines,
      source->getAttrOfType<DenseI32ArrayAttr>(kLinesAttr).asArrayRef());
  llvm::raw_string_ostream description(piece.facts.description);
  source.print(description, OpPrintingFlags().useLocalScope().assumeVerified());
  compilation.program.code.push_back(std::move(piece));
  return success();
}

} // namespace

LogicalResult emitPieces(ModuleOp module, Compilation &compilation) {
  LlvmLowering lowering;
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr(kLinesAttr) &&
        failed(emitKernel(function, compilation, lowering)))
      return failure();

  Statuses statuses;
  SmallVector<func::FuncOp> functions = hostFunctions(module);
  for (auto [index, function] : llvm::enumerate(functions)) {
    std::unique_ptr<llvm::Module> translated =
        translateEntryPoints(function, compilation, statuses, lowering);
    if (!translated)
      return failure();
    if (function == functions.back())
      statuses.defineLookup(*translated,
                            compilation.options.prefix + "status_message");
    compilation.program.code.push_back(
        pieceOf(*translated, "host." + std::to_string(index), PieceRole::Host,
                cleanupFor(function, compilation)));
  }
  compilation.program.code.push_back(
      runtimePiece(compilation.target.architecture));
  return success();
}

} // namespace kiln::host
