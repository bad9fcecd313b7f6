#include "compiler/host/Runtime.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

namespace kiln {
namespace {

alignas(8) constexpr char kX86Object[] =
#include "compiler/host/runtime/x86_64.o.inc"
    ;
alignas(8) constexpr char kX86Bitcode[] =
#include "compiler/host/runtime/x86_64.bc.inc"
    ;
alignas(8) constexpr char kAArch64Object[] =
#include "compiler/host/runtime/aarch64.o.inc"
    ;
alignas(8) constexpr char kAArch64Bitcode[] =
#include "compiler/host/runtime/aarch64.bc.inc"
    ;
constexpr char kContext[] =
#include "compiler/host/runtime/Context.h.inc"
    ;

template <size_t Size> std::string_view bytesOf(const char (&literal)[Size]) {
  return {literal, Size - 1};
}

} // namespace

CodePiece runtimePiece(Architecture architecture) {
  bool x86 = architecture == Architecture::X86;
  std::string_view bitcode =
      x86 ? bytesOf(kX86Bitcode) : bytesOf(kAArch64Bitcode);
  return {
      .symbol = "kiln_rt",
      .build = [bitcode](llvm::Module &module,
                         const std::string &) { linkBitcode(module, bitcode); },
      .role = PieceRole::Host,
      .precompiled = x86 ? bytesOf(kX86Object) : bytesOf(kAArch64Object)};
}

std::string_view contextDeclarations() { return kContext; }

void linkBitcode(llvm::Module &module, std::string_view bitcode) {
  std::unique_ptr<llvm::Module> source = llvm::cantFail(llvm::parseBitcodeFile(
      llvm::MemoryBufferRef(bitcode, ""), module.getContext()));
  source->setDataLayout(module.getDataLayout());
  source->setTargetTriple(module.getTargetTriple());
  llvm::Linker::linkModules(module, std::move(source));
}

} // namespace kiln
