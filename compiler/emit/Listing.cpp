#include "compiler/emit/Listing.h"

#include "llvm/Linker/Linker.h"

namespace kiln {
namespace {

/// The symbols that the pieces of a variant define for one another.
llvm::StringSet<> sharedSymbols(const Variant &variant) {
  llvm::StringSet<> symbols;
  for (const CompiledPiece *piece : variant.pieces())
    for (const Routine &routine : piece->code.routines)
      if (routine.scope != Routine::Scope::Piece)
        symbols.insert(routine.frame.function);
  return symbols;
}

/// Gives the functions of a piece the symbols that they have in the object.
void rename(llvm::Module &module, const Variant &variant,
            const llvm::StringSet<> &shared) {
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    std::string name = function.getName().str();
    if (!function.isDeclaration() && !function.hasLocalLinkage() &&
        !variant.suffix.empty())
      function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    if (const CompiledPiece *piece = variant.find(name))
      name = piece->source.symbol;
    else if (function.isDeclaration() && !shared.contains(name))
      continue;
    name += variant.suffix;
    llvm::Function *equal = module.getFunction(name);
    if (equal && equal != &function) {
      function.replaceAllUsesWith(equal);
      function.eraseFromParent();
    } else {
      function.setName(name);
    }
  }
}

} // namespace

std::string listMlir(mlir::ModuleOp module, const Program &program) {
  std::string text;
  llvm::raw_string_ostream out(text);
  module->print(out, mlir::OpPrintingFlags().assumeVerified());
  llvm::StringSet<> listed;
  for (const CodePiece &piece : program.code) {
    if (piece.role != PieceRole::Kernel || !listed.insert(piece.symbol).second)
      continue;
    out << "\n// kernel " << piece.symbol << ": " << piece.facts.family << "\n";
    llvm::StringRef rest = piece.facts.description;
    while (!rest.empty()) {
      llvm::StringRef line;
      std::tie(line, rest) = rest.split('\n');
      out << "//   " << line << "\n";
    }
  }
  return text;
}

std::string listCode(const std::deque<Variant> &variants, EmitKind kind,
                     CodeGenerators &generators) {
  llvm::LLVMContext context;
  llvm::Module all("kiln", context);
  llvm::Linker linker(all);
  for (const Variant &variant : variants) {
    llvm::StringSet<> shared = sharedSymbols(variant);
    generators.with(variant.target, [&](CodeGenerator &generator) {
      for (const CompiledPiece *piece : variant.pieces()) {
        const CodePiece &source = piece->source;
        std::unique_ptr<llvm::Module> module =
            generator.build(source, source.symbol, variant.small, context);
        rename(*module, variant, shared);
        linker.linkInModule(std::move(module));
      }
    });
  }

  std::string text;
  if (kind == EmitKind::Llvm) {
    llvm::raw_string_ostream(text) << all;
    return text;
  }
  // Assemblers for AArch64 refuse every extension that they are not told of.
  if (variants.front().target.architecture == Architecture::AArch64)
    text = "\t.arch armv8.6-a+fp16+fp16fml+sha3\n";
  // Each function names its own CPU.
  generators.with(variants.front().target, [&](CodeGenerator &generator) {
    text += generator.printAssembly(all);
  });
  return text;
}

} // namespace kiln
