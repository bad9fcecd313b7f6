#include "compiler/emit/CpuCheck.h"

#include "llvm/IR/InlineAsm.h"

namespace kiln {
namespace {

/// The words in which a machine tells its features.
enum Word {
  Leaf1Ecx,
  Leaf7Ebx,
  Leaf7Ecx,
  Leaf7Edx,
  Leaf7Sub1Eax,
  Leaf7Sub1Edx,
  ExtendedEcx,
  /// The registers that the operating system saves.
  Xcr0,
  Hwcap,
  Hwcap2,
};

struct FeatureBit {
  std::string_view feature;
  Word word;
  unsigned bit;
};

// These list only what LLVM may select for kiln's code. A virtual machine that
// hides, say, `rdpid` runs it all the same.

constexpr FeatureBit kX86Bits[] = {
    {"sse3", Leaf1Ecx, 0},
    {"ssse3", Leaf1Ecx, 9},
    {"fma", Leaf1Ecx, 12},
    {"sse4.1", Leaf1Ecx, 19},
    {"sse4.2", Leaf1Ecx, 20},
    {"movbe", Leaf1Ecx, 22},
    {"popcnt", Leaf1Ecx, 23},
    {"avx", Leaf1Ecx, 28},
    {"f16c", Leaf1Ecx, 29},
    {"bmi", Leaf7Ebx, 3},
    {"avx2", Leaf7Ebx, 5},
    {"bmi2", Leaf7Ebx, 8},
    {"avx512f", Leaf7Ebx, 16},
    {"avx512dq", Leaf7Ebx, 17},
    {"avx512ifma", Leaf7Ebx, 21},
    {"avx512cd", Leaf7Ebx, 28},
    {"avx512bw", Leaf7Ebx, 30},
    {"avx512vl", Leaf7Ebx, 31},
    {"avx512vbmi", Leaf7Ecx, 1},
    {"avx512vbmi2", Leaf7Ecx, 6},
    {"gfni", Leaf7Ecx, 8},
    {"avx512vnni", Leaf7Ecx, 11},
    {"avx512bitalg", Leaf7Ecx, 12},
    {"avx512vpopcntdq", Leaf7Ecx, 14},
    {"avx512fp16", Leaf7Edx, 23},
    {"avxvnni", Leaf7Sub1Eax, 4},
    {"avx512bf16", Leaf7Sub1Eax, 5},
    {"avxifma", Leaf7Sub1Eax, 23},
    {"avxvnniint8", Leaf7Sub1Edx, 4},
    {"avxneconvert", Leaf7Sub1Edx, 5},
    {"avxvnniint16", Leaf7Sub1Edx, 10},
    {"sahf", ExtendedEcx, 0},
    {"lzcnt", ExtendedEcx, 5},
    {"sse4a", ExtendedEcx, 6},
    {"xop", ExtendedEcx, 11},
    {"fma4", ExtendedEcx, 16},
    {"tbm", ExtendedEcx, 21},
    {"avx", Xcr0, 1},
    {"avx", Xcr0, 2},
    {"avx512f", Xcr0, 5},
    {"avx512f", Xcr0, 6},
    {"avx512f", Xcr0, 7},
};

constexpr FeatureBit kAArch64Bits[] = {
    {"lse", Hwcap, 8},        {"fullfp16", Hwcap, 9},   {"fullfp16", Hwcap, 10},
    {"rdm", Hwcap, 12},       {"complxnum", Hwcap, 14}, {"rcpc", Hwcap, 15},
    {"sha3", Hwcap, 17},      {"dotprod", Hwcap, 20},   {"fp16fml", Hwcap, 23},
    {"rcpc-immo", Hwcap, 26}, {"i8mm", Hwcap2, 13},     {"bf16", Hwcap2, 14},
};

/// Reads each word once, and only if a target needs it.
class FeatureWords {
public:
  explicit FeatureWords(llvm::IRBuilder<> &builder) : builder(builder) {}

  llvm::Value *operator[](Word word) {
    llvm::Value *&value = words[word];
    if (!value)
      value = read(word);
    return value;
  }

private:
  enum Register { Eax, Ebx, Ecx, Edx };

  llvm::Value *read(Word word) {
    switch (word) {
    case Leaf1Ecx:
      return cpuid(1, 0, Ecx);
    case Leaf7Ebx:
      return leaf7(0, Ebx);
    case Leaf7Ecx:
      return leaf7(0, Ecx);
    case Leaf7Edx:
      return leaf7(0, Edx);
    case Leaf7Sub1Eax:
      return leaf7(1, Eax);
    case Leaf7Sub1Edx:
      return leaf7(1, Edx);
    case ExtendedEcx:
      return cpuid(0x80000001, 0, Ecx);
    case Xcr0:
      return xcr0();
    case Hwcap:
      return auxiliaryValue(16);
    case Hwcap2:
      return auxiliaryValue(26);
    }
  }

  llvm::Value *assembly(llvm::Type *result, llvm::StringRef text,
                        llvm::StringRef constraints,
                        llvm::ArrayRef<llvm::Value *> operands) {
    std::vector<llvm::Type *> types(operands.size(), builder.getInt32Ty());
    return builder.CreateCall(
        llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false),
                             text, constraints, /*hasSideEffects=*/false),
        operands);
  }

  llvm::Value *cpuid(uint32_t leaf, uint32_t subleaf, Register which) {
    llvm::Value *&all = leaves[{leaf, subleaf}];
    llvm::Type *i32 = builder.getInt32Ty();
    if (!all)
      all = assembly(llvm::StructType::get(i32, i32, i32, i32), "cpuid",
                     "={ax},={bx},={cx},={dx},0,2",
                     {builder.getInt32(leaf), builder.getInt32(subleaf)});
    return builder.CreateExtractValue(all, which);
  }

  /// Past its last leaf, a CPU may answer with another leaf's bits.
  llvm::Value *leaf7(uint32_t subleaf, Register which) {
    llvm::Value *exists =
        builder.CreateICmpUGE(cpuid(0, 0, Eax), builder.getInt32(7));
    return builder.CreateSelect(exists, cpuid(7, subleaf, which),
                                builder.getInt32(0));
  }

  /// `xgetbv` traps unless bit 27, OSXSAVE, is set. The jump has no label,
  /// since a warm assembler would remember it.
  llvm::Value *xcr0() {
    return assembly(
        builder.getInt32Ty(), "andl $$0x8000000, %eax; jz .+5; xgetbv",
        "={ax},0,{cx},~{dx},~{flags}", {cpuid(1, 0, Ecx), builder.getInt32(0)});
  }

  llvm::Value *auxiliaryValue(uint64_t key) {
    llvm::Type *i64 = builder.getInt64Ty();
    llvm::Module &module = *builder.GetInsertBlock()->getModule();
    return builder.CreateCall(module.getOrInsertFunction("getauxval", i64, i64),
                              builder.getInt64(key));
  }

  llvm::IRBuilder<> &builder;
  std::map<Word, llvm::Value *> words;
  std::map<std::pair<uint32_t, uint32_t>, llvm::Value *> leaves;
};

} // namespace

std::vector<llvm::Value *>
emitCpuChecks(llvm::IRBuilder<> &builder,
              llvm::ArrayRef<ResolvedTarget> targets) {
  FeatureWords words(builder);
  std::vector<llvm::Value *> checks;
  for (const ResolvedTarget &target : targets) {
    llvm::ArrayRef<FeatureBit> bits = kX86Bits;
    if (target.architecture == Architecture::AArch64)
      bits = kAArch64Bits;
    std::map<Word, uint64_t> masks;
    for (const FeatureBit &bit : bits)
      if (target.enabled.contains(bit.feature))
        masks[bit.word] |= uint64_t(1) << bit.bit;

    llvm::Value *runs = builder.getTrue();
    for (auto [word, mask] : masks)
      runs = builder.CreateAnd(builder.CreateIsNull(builder.CreateAnd(
                                   builder.CreateNot(words[word]), mask)),
                               runs);
    checks.push_back(runs);
  }
  return checks;
}

} // namespace kiln
