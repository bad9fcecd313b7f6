#include "compiler/emit/Variant.h"

#include "compiler/emit/Builtins.h"
#include "compiler/emit/KernelCache.h"

namespace kiln {

CompiledPiece *Variant::admit(const CodePiece &piece) {
  bool isCached = !piece.identity.empty() && piece.precompiled.empty();
  std::string key = isCached ? kernelKey(piece, target, small) : "";
  CompiledPiece *equal = bySymbol.lookup(piece.symbol);
  if (!equal)
    equal = byKey.lookup(key);
  if (equal) {
    llvm::append_range(equal->source.facts.lines, piece.facts.lines);
    bySymbol[piece.symbol] = equal;
    return nullptr;
  }
  CompiledPiece &fresh = compiled.emplace_back(CompiledPiece{piece, {}, key});
  bySymbol[piece.symbol] = &fresh;
  if (!key.empty())
    byKey[key] = &fresh;
  return &fresh;
}

void Variant::enqueue(CompiledPiece &piece, Workshop &workshop,
                      JobQueue &jobs) const {
  jobs.add([this, &piece, &workshop](unsigned thread) {
    Timeline::Scope span(workshop.timeline, piece.source.symbol, 1, thread);
    std::string code;
    workshop.generators.with(target, [&](CodeGenerator &generator) {
      llvm::LLVMContext context;
      context.setDiscardValueNames(true);
      code = generator.compile(
          *generator.build(piece.source, kPieceName.str(), small, context));
    });
    piece.code = unpackMachineCode(code);
    if (!piece.key.empty())
      piece.entry = sealKernel(piece.key, std::move(code));
  });
}

void Variant::start(llvm::ArrayRef<CompiledPiece *> fresh, Workshop &workshop,
                    JobQueue &jobs) {
  std::vector<std::string> keys;
  for (const CompiledPiece *piece : fresh)
    if (!piece->key.empty())
      keys.push_back(piece->key);
  std::vector<std::optional<std::string>> entries;
  if (!keys.empty())
    entries = workshop.environment.findKernels(keys);

  auto next = entries.begin();
  std::vector<CompiledPiece *> missing;
  for (CompiledPiece *piece : fresh) {
    std::optional<std::string> code;
    if (!piece->key.empty())
      if (std::optional<std::string> &entry = *next++)
        code = openKernel(piece->key, std::move(*entry));
    if (code)
      piece->code = unpackMachineCode(*code);
    else if (!piece->source.precompiled.empty())
      piece->code = readPrecompiled(piece->source.precompiled);
    else
      missing.push_back(piece);
    if (piece->source.role == PieceRole::Kernel)
      ++(code ? workshop.kernelsReused : workshop.kernelsCompiled);
  }

  // With the largest first, the threads end at about the same time.
  std::ranges::sort(missing, std::greater(), [](const CompiledPiece *piece) {
    return piece->source.identity.size();
  });
  unsigned threads = missing.empty() ? 1 : workshop.environment.threads();
  for (CompiledPiece *piece : missing) {
    enqueue(*piece, workshop, jobs);
    jobs.widen(threads);
  }
}

void Variant::add(llvm::ArrayRef<CodePiece> program, Workshop &workshop,
                  JobQueue &jobs) {
  std::vector<CompiledPiece *> fresh;
  for (const CodePiece &piece : program.drop_front(seen)) {
    if (piece.role == PieceRole::Runtime)
      runtime.try_emplace(piece.symbol, piece);
    else if (CompiledPiece *admitted = admit(piece))
      fresh.push_back(admitted);
  }
  seen = program.size();
  start(fresh, workshop, jobs);
}

bool Variant::close(Workshop &workshop, JobQueue &jobs) {
  std::vector<CompiledPiece *> reached;
  for (CompiledPiece &piece : compiled) {
    if (!piece.entry.empty())
      workshop.environment.storeKernel(piece.key,
                                       std::exchange(piece.entry, {}));
    piece.isReached = piece.source.role == PieceRole::Host;
    if (piece.isReached)
      reached.push_back(&piece);
  }

  std::vector<CompiledPiece *> fresh;
  auto reach = [&](const std::string &symbol) {
    if (!bySymbol.contains(symbol)) {
      std::optional<CodePiece> support =
          runtime.contains(symbol) ? runtime.at(symbol) : findBuiltin(symbol);
      if (CompiledPiece *admitted = support ? admit(*support) : nullptr)
        fresh.push_back(admitted);
    }
    CompiledPiece *piece = bySymbol.lookup(symbol);
    if (piece && !std::exchange(piece->isReached, true))
      reached.push_back(piece);
  };
  while (!reached.empty()) {
    const CompiledPiece *piece = reached.back();
    reached.pop_back();
    for (const Chunk &chunk : piece->code.chunks)
      for (const Reference &reference : chunk.references)
        if (!reference.symbol.empty())
          reach(reference.symbol);
  }
  start(fresh, workshop, jobs);
  return fresh.empty();
}

std::vector<const CompiledPiece *> Variant::pieces() const {
  std::vector<const CompiledPiece *> reached;
  for (const CompiledPiece &piece : compiled)
    if (piece.isReached)
      reached.push_back(&piece);
  return reached;
}

} // namespace kiln
