#include "compiler/emit/Targets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace kiln {
namespace {

using llvm::StringRef;
using Features = decltype(ResolvedTarget::enabled);

/// What kiln knows of an architecture, beyond LLVM's tables.
struct ArchitectureFacts {
  StringRef triple;
  StringRef baseline;
  /// The features on which the C ABI rests.
  std::vector<StringRef> required;
  /// The starts of features that change the ABI, or need passes that kiln's
  /// code generator leaves out.
  std::vector<StringRef> refused;
  /// Features that no schedule is for. They stay off, so that every frame has a
  /// static size and the CPU check covers all that LLVM may select.
  std::vector<StringRef> unused;
};

const ArchitectureFacts &factsOf(Architecture architecture) {
  static const ArchitectureFacts x86 = {
      "x86_64-unknown-linux-gnu",
      "x86-64",
      {"sse2", "64bit", "64bit-mode"},
      {"16bit-mode", "32bit-mode", "x32", "soft-float", "retpoline", "lvi-",
       "seses", "tagged-globals"},
      {"avx10.2", "egpr", "ndd", "ccmp", "nf", "cf", "ppx", "push2pop2", "zu"}};
  static const ArchitectureFacts arm = {
      "aarch64-unknown-linux-gnu",
      "generic",
      {"neon"},
      {"reserve-", "call-saved-", "harden-sls-", "tagged-globals"},
      {"sve", "sme", "mops", "cssc", "hbc", "cmpbr", "fprcvt", "faminmax",
       "cpa"}};
  return architecture == Architecture::X86 ? x86 : arm;
}

/// The data caches that one core can count on, in KiB, by the start of a name.
struct Caches {
  StringRef cpu;
  uint64_t l1;
  uint64_t l2;
};

constexpr Caches kCaches[] = {
    {"znver5", 48, 1024},         {"znver4", 32, 1024},
    {"znver", 32, 512},           {"x86-64-v4", 32, 1024},
    {"skylake-avx512", 32, 1024}, {"skx", 32, 1024},
    {"cascadelake", 32, 1024},    {"cooperlake", 32, 1024},
    {"icelake-client", 48, 512},  {"rocketlake", 48, 512},
    {"icelake-server", 48, 1280}, {"tigerlake", 48, 1280},
    {"alderlake", 32, 512},       {"raptorlake", 32, 1024},
    {"meteorlake", 32, 512},      {"arrowlake", 32, 1024},
    {"lunarlake", 32, 1024},      {"sapphirerapids", 48, 2048},
    {"emeraldrapids", 48, 2048},  {"graniterapids", 48, 2048},
    {"diamondrapids", 48, 2048},  {"neoverse-n", 64, 512},
    {"neoverse-v", 64, 1024},     {"cortex-x", 64, 512},
    {"ampere1", 64, 2048},        {"apple-", 64, 1024},
};

llvm::SmallVector<StringRef> cpusOf(Architecture architecture) {
  llvm::SmallVector<StringRef> names;
  if (architecture == Architecture::X86)
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
  else
    llvm::AArch64::fillValidCPUArchList(names);
  return names;
}

std::optional<Architecture> architectureOf(StringRef cpu) {
  for (Architecture architecture : {Architecture::X86, Architecture::AArch64})
    if (llvm::is_contained(cpusOf(architecture), cpu))
      return architecture;
  return std::nullopt;
}

Diagnostic errorWithNote(std::string message, std::string note) {
  return {.message = std::move(message),
          .notes = {{.severity = Severity::Note, .message = std::move(note)}}};
}

Diagnostic unknownName(StringRef kind, StringRef name,
                       llvm::SmallVector<StringRef> known) {
  std::string lower = name.take_front(64).lower();
  std::vector<std::pair<unsigned, StringRef>> ranked;
  for (StringRef candidate : known)
    ranked.emplace_back(candidate.edit_distance(lower), candidate);
  llvm::sort(ranked);
  return errorWithNote(llvm::formatv("unknown {0} '{1}'", kind, name),
                       llvm::formatv("the nearest are '{0}', '{1}' and '{2}'",
                                     ranked[0].second, ranked[1].second,
                                     ranked[2].second));
}

Features enabledIn(const llvm::MCSubtargetInfo &subtarget) {
  Features names;
  for (const llvm::SubtargetFeatureKV &feature :
       subtarget.getAllProcessorFeatures())
    if (subtarget.hasFeature(feature.Value))
      names.emplace(feature.Key);
  return names;
}

/// The feature string that turns `before` into `after`.
std::string difference(const Features &before, const Features &after) {
  std::vector<std::string> changes;
  for (const std::string &name : after)
    if (!before.contains(name))
      changes.push_back("+" + name);
  for (const std::string &name : before)
    if (!after.contains(name))
      changes.push_back("-" + name);
  return llvm::join(changes, ",");
}

std::optional<Diagnostic> applyFeature(llvm::MCSubtargetInfo &subtarget,
                                       StringRef change) {
  if (!change.starts_with("+") && !change.starts_with("-"))
    return errorWithNote(
        llvm::formatv("feature '{0}' has no sign", change),
        llvm::formatv("write '+{0}' to add it, or '-{0}' to remove it",
                      change));
  llvm::SmallVector<StringRef> known;
  for (const llvm::SubtargetFeatureKV &feature :
       subtarget.getAllProcessorFeatures())
    known.push_back(feature.Key);
  if (!llvm::is_contained(known, change.drop_front()))
    return unknownName("feature", change.drop_front(), known);
  subtarget.ApplyFeatureFlag(change);
  return std::nullopt;
}

std::optional<Diagnostic> checkFeatures(const Features &enabled,
                                        const ArchitectureFacts &facts) {
  for (StringRef name : facts.required)
    if (!enabled.contains(std::string_view(name)))
      return Diagnostic{
          .message = llvm::formatv(
              "the features remove '{0}', which the C ABI needs", name)};
  for (StringRef name : enabled)
    for (StringRef start : facts.refused)
      if (name.starts_with(start))
        return Diagnostic{
            .message = llvm::formatv("feature '{0}' is not supported", name)};
  return std::nullopt;
}

void describeHardware(ResolvedTarget &target) {
  auto has = [&](std::string_view name) {
    return target.enabled.contains(name);
  };
  const Caches *caches = llvm::find_if(kCaches, [&](const Caches &entry) {
    return StringRef(target.cpu).starts_with(entry.cpu);
  });
  if (caches != std::end(kCaches)) {
    target.l1Bytes = caches->l1 << 10;
    target.l2Bytes = caches->l2 << 10;
  }
  if (target.architecture == Architecture::AArch64) {
    target.vectorRegisters = 32;
    target.hasFma = target.hasHalfConversion = true;
    target.hasInt8Dot = has("dotprod");
    return;
  }
  bool avx512 = has("avx512vl") && has("avx512bw") && has("avx512dq");
  target.vectorBytes = avx512 ? 64 : has("avx") ? 32 : 16;
  target.vectorRegisters = avx512 ? 32 : 16;
  target.hasFma = has("fma") || has("fma4");
  target.hasHalfConversion = has("f16c");
  target.hasWideIntegers = has("avx2") || !has("avx");
  target.hasInt8Dot = has(avx512 ? "avx512vnni" : "avxvnni");
  target.hasBf16Dot = avx512 && has("avx512bf16");
  if (avx512 && StringRef(target.cpu).starts_with("znver")) {
    target.memoryBytesPerCycle = 9;
    target.hasSparePipes = true;
  }
}

/// Completes a target that has its architecture, triple and name.
std::optional<Diagnostic> resolve(ResolvedTarget &target,
                                  llvm::ArrayRef<std::string> features) {
  const ArchitectureFacts &facts = factsOf(target.architecture);
  target.cpu = target.architecture == Architecture::AArch64
                   ? llvm::AArch64::resolveCPUAlias(target.name).str()
                   : target.name;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      backEndOf(target.architecture)
          .createMCSubtargetInfo(llvm::Triple(target.triple), target.cpu, ""));
  Features stock = enabledIn(*subtarget);
  for (const std::string &change : features)
    if (std::optional<Diagnostic> error = applyFeature(*subtarget, change))
      return error;
  target.changes = difference(stock, enabledIn(*subtarget));
  for (StringRef name : facts.unused)
    subtarget->ApplyFeatureFlag(("-" + name).str());
  target.enabled = enabledIn(*subtarget);
  target.features = difference(stock, target.enabled);
  describeHardware(target);
  return checkFeatures(target.enabled, facts);
}

std::optional<Diagnostic> chooseTriple(ResolvedTarget &target,
                                       StringRef wanted) {
  target.triple = factsOf(target.architecture).triple;
  if (wanted.empty())
    return std::nullopt;
  llvm::Triple triple(llvm::Triple::normalize(wanted));
  bool isX86 = triple.getArch() == llvm::Triple::x86_64;
  bool hasPlainAbi = llvm::is_contained(
      {llvm::Triple::UnknownEnvironment, llvm::Triple::GNU, llvm::Triple::Musl},
      triple.getEnvironment());
  if ((!isX86 && triple.getArch() != llvm::Triple::aarch64) ||
      !triple.isOSLinux() || !triple.isOSBinFormatELF() || !hasPlainAbi)
    return errorWithNote(
        llvm::formatv("unsupported triple '{0}'", wanted),
        "kiln compiles for 'x86_64-linux-gnu' and 'aarch64-linux-gnu', and "
        "for both with 'musl'");
  Architecture architecture = isX86 ? Architecture::X86 : Architecture::AArch64;
  if (architecture != target.architecture)
    return errorWithNote(
        llvm::formatv("CPU '{0}' does not belong to triple '{1}'", target.name,
                      wanted),
        llvm::formatv("name one of its CPUs with --cpu, such as '{0}'",
                      factsOf(architecture).baseline));
  target.triple = triple.str();
  return std::nullopt;
}

std::optional<Diagnostic> addTarget(std::vector<ResolvedTarget> &targets,
                                    const std::string &cpu,
                                    const CompileOptions &options) {
  std::optional<Architecture> architecture = architectureOf(cpu);
  if (!architecture) {
    llvm::SmallVector<StringRef> known = cpusOf(Architecture::X86);
    known.append(cpusOf(Architecture::AArch64));
    return unknownName("CPU", cpu, known);
  }
  for (const ResolvedTarget &earlier : targets) {
    if (earlier.name == cpu)
      return Diagnostic{.message =
                            llvm::formatv("CPU '{0}' is named twice", cpu)};
    if (earlier.architecture != *architecture)
      return Diagnostic{
          .message = llvm::formatv(
              "CPUs '{0}' and '{1}' are of different architectures",
              earlier.name, cpu)};
  }
  ResolvedTarget &target = targets.emplace_back();
  target.architecture = *architecture;
  target.name = cpu;
  if (std::optional<Diagnostic> error = chooseTriple(target, options.triple))
    return error;
  return resolve(target, options.features);
}

} // namespace

const llvm::Target &backEndOf(Architecture architecture) {
  [[maybe_unused]] static const bool registered = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    return true;
  }();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(
      llvm::Triple(factsOf(architecture).triple), error);
}

std::optional<std::vector<ResolvedTarget>>
resolveTargets(const CompileOptions &options, std::vector<Diagnostic> &errors) {
  if (options.cpus.empty()) {
    errors.push_back({.message = "no CPU is named"});
    return std::nullopt;
  }
  std::vector<ResolvedTarget> targets;
  for (const std::string &cpu : options.cpus) {
    if (std::optional<Diagnostic> error = addTarget(targets, cpu, options)) {
      errors.push_back(std::move(*error));
      return std::nullopt;
    }
  }
  return targets;
}

ResolvedTarget baselineOf(const Target &target) {
  ResolvedTarget baseline;
  baseline.architecture = target.architecture;
  baseline.triple = target.triple;
  baseline.name = factsOf(target.architecture).baseline;
  resolve(baseline, {});
  return baseline;
}

std::vector<ResolvedTarget> knownTargets() {
  std::vector<ResolvedTarget> known;
  for (Architecture architecture : {Architecture::X86, Architecture::AArch64})
    for (StringRef name : cpusOf(architecture))
      if (std::vector<ResolvedTarget> one; !addTarget(one, name.str(), {}))
        known.push_back(std::move(one.front()));
  return known;
}

} // namespace kiln
