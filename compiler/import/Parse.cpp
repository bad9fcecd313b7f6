#include "compiler/base/HugePages.h"
#include "compiler/import/Advice.h"
#include "compiler/import/DiagnosticCollector.h"
#include "compiler/import/Import.h"
#include "compiler/import/Limits.h"
#include "compiler/import/ResolveConstants.h"
#include "compiler/import/Skeleton.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace kiln {
namespace {

/// Runs `read`, and returns the diagnostics that it emits in place of emitting
/// them.
std::vector<mlir::Diagnostic> withhold(MLIRContext &context,
                                       function_ref<void()> read) {
  std::vector<mlir::Diagnostic> held;
  ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    held.push_back(std::move(diagnostic));
  });
  read();
  return held;
}

LogicalResult checkIsText(SourceText &text, Location location) {
  std::string start = text.slice(0, 256);
  size_t spaces = 0;
  while (llvm::isSpace(text[spaces]))
    ++spaces;
  if (spaces == text.size())
    return emitError(location, "the module is empty");
  bool hasWideLetters = start.size() >= 4 && !start[0] == !start[2] &&
                        !start[1] == !start[3] && !start[0] != !start[1];
  if (hasWideLetters ||
      llvm::hasUTF16ByteOrderMark({start.data(), start.size()}))
    return emitError(location, "the module is UTF-16 text").attachNote()
           << "save it as UTF-8; in Windows PowerShell, '>' writes UTF-16";
  if (llvm::any_of(start, [](unsigned char c) { return c < '\t'; }))
    return emitError(location, "the input is neither MLIR text nor bytecode")
               .attachNote()
           << "lower a PyTorch or ONNX model to linalg with torch-mlir first";
  return success();
}

StringRef lineAt(StringRef text, Location location) {
  auto place = dyn_cast<FileLineColLoc>(location);
  for (unsigned line = 1; place && line < place.getLine(); ++line)
    text = text.split('\n').second;
  return text.split('\n').first;
}

LogicalResult readText(const Source &source, Block &block,
                       const ParserConfig &config, Constants &constants) {
  MLIRContext &context = *config.getContext();
  SourceText text(source);
  if (failed(checkIsText(text, UnknownLoc::get(&context))))
    return failure();
  FailureOr<Skeleton> skeleton =
      extractSkeleton(text, context, constants, Digits::CheckedWhenRead);
  if (failed(skeleton))
    return failure();

  LogicalResult result = failure();
  for (mlir::Diagnostic &held : withhold(context, [&] {
         result =
             parseSourceString(skeleton->text, &block, config, kOwnFileName);
       })) {
    explainParseError(held, lineAt(skeleton->text, held.getLocation()));
    InFlightDiagnostic placed = context.getDiagEngine().emit(
        skeleton->locate(held.getLocation()), held.getSeverity());
    placed << held.str();
    for (mlir::Diagnostic &note : held.getNotes())
      placed.attachNote(skeleton->locate(note.getLocation())) << note.str();
  }
  if (succeeded(result) && !skeleton->shifts.empty())
    block.walk(
        [&](Operation *op) { op->setLoc(skeleton->locate(op->getLoc())); });
  return result;
}

/// The tool that wrote this bytecode: `MLIR22.1.8`, by default.
StringRef producerOf(StringRef bytecode) {
  // It follows the magic number, and a version that takes one byte.
  return bytecode.substr(5, 64).take_while(llvm::isPrint);
}

bool holdsBytecode(const Source &source) {
  char start[8];
  return isBytecode(llvm::MemoryBufferRef(source.view(0, start), ""));
}

/// Blobs stay in place, so the reader wants them as aligned as in the file.
std::unique_ptr<llvm::MemoryBuffer> viewWhole(const Source &source) {
  constexpr llvm::Align kAlignment = llvm::Align::Constant<4096>();
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(source.size(),
                                                                "", kAlignment);
  if (!copy)
    llvm::report_bad_alloc_error("no room for the bytecode");
  adviseHugePages(copy->getBufferStart(), source.size());
  std::string_view bytes =
      source.view(0, {copy->getBufferStart(), source.size()});
  if (bytes.data() == copy->getBufferStart())
    return copy;
  if (llvm::isAddrAligned(kAlignment, bytes.data()))
    return llvm::MemoryBuffer::getMemBuffer(bytes, "", false);
  llvm::copy(bytes, copy->getBufferStart());
  return copy;
}

LogicalResult readBytecode(const Source &source, Block &block,
                           const ParserConfig &config) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = viewWhole(source);
  StringRef producer = producerOf(buffer->getBuffer());
  auto owner = std::make_shared<llvm::SourceMgr>();
  owner->AddNewSourceBuffer(std::move(buffer), SMLoc());

  MLIRContext &context = *config.getContext();
  LogicalResult result = failure();
  std::vector<mlir::Diagnostic> held = withhold(
      context, [&] { result = readBytecodeFile(owner, &block, config); });
  if (succeeded(result))
    return success();

  InFlightDiagnostic error = emitError(UnknownLoc::get(&context));
  error << "cannot read this bytecode, which '" << producer.str()
        << "' wrote; kiln has MLIR " LLVM_VERSION_STRING;
  if (!held.empty()) {
    explainParseError(held.front(), "");
    error.attachNote() << held.front().str();
  }
  error.attachNote() << "print the module as text, which changes less between "
                        "versions";
  return error;
}

/// Resolves the constants in `op`, and bounds its nesting before anything
/// recurses on it without a bound.
LogicalResult prepare(Operation *op, unsigned depth,
                      const CompileOptions &options, Constants &constants) {
  if (depth > kMaxNesting)
    return op->emitError("regions nest deeper than the limit of ")
           << kMaxNesting;
  if (!op->isRegistered()) {
    InFlightDiagnostic error = op->emitError("unknown op '");
    error << op->getName() << "'";
    adviseOnUnknownOp(*error.getUnderlyingDiagnostic(),
                      op->getName().getStringRef());
    return error;
  }
  if (failed(resolveConstants(op, options.zeroFillElided, constants)))
    return failure();
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (failed(prepare(&nested, depth + 1, options, constants)))
        return failure();
  return success();
}

} // namespace

OwningOpRef<ModuleOp> parseModule(const Source &source, MLIRContext &context,
                                  const CompileOptions &options,
                                  Constants &constants) {
  // Nothing may depend on which dialects a warm context has met before.
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);

  Block block;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (failed(holdsBytecode(source)
                 ? readBytecode(source, block, config)
                 : readText(source, block, config, constants)))
    return nullptr;

  OwningOpRef<ModuleOp> module;
  if (llvm::hasSingleElement(block) && isa<ModuleOp>(block.front())) {
    module = cast<ModuleOp>(block.front());
    module.get()->remove();
  } else {
    module = ModuleOp::create(UnknownLoc::get(&context));
    module->getBody()->getOperations().splice(module->end(),
                                              block.getOperations());
  }
  if (failed(prepare(*module, 0, options, constants)) ||
      failed(verify(*module)))
    return nullptr;
  return module;
}

void forgetResources(MLIRContext &context) {
  DenseResourceElementsHandle::getManagerInterface(&context).setBlobManager(
      std::make_shared<DialectResourceBlobManager>());
}

LogicalResult checkDecodedDigits(const Source &source, MLIRContext &context,
                                 const Constants &constants) {
  if (!constants.sawBadDigit)
    return success();
  // A second scan reports the first bad digit, whichever one a thread met.
  SourceText text(source);
  Constants unused;
  (void)extractSkeleton(text, context, unused, Digits::CheckedNow);
  return failure();
}

} // namespace kiln
