#include "client/NativeCpu.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <algorithm>

namespace kiln {
namespace {

struct NativeCpu {
  std::string name;
  std::vector<std::string> features;
};

NativeCpu detectCpu() {
  NativeCpu cpu{llvm::sys::getHostCPUName().str()};
  llvm::SmallVector<llvm::StringRef> implied;
#ifdef __x86_64__
  if (llvm::X86::parseArchX86(cpu.name, /*Only64Bit=*/true) ==
      llvm::X86::CK_None)
    cpu.name = "x86-64";
  llvm::X86::getFeaturesForCPU(cpu.name, implied);
#endif
  // A hypervisor can hide features of a model, and LLVM may not know the model.
  for (const auto &feature : llvm::sys::getHostCPUFeatures()) {
    bool present = feature.getValue();
    if (feature.getKey() != "64bit" &&
        (implied.empty() ||
         present != llvm::is_contained(implied, feature.getKey())))
      cpu.features.push_back((present ? "+" : "-") + feature.getKey().str());
  }
  // Removals sort last, so that no addition brings back what is missing.
  std::ranges::sort(cpu.features);
  return cpu;
}

} // namespace

absl::Status resolveNativeCpu(v1::CompileOptions &options) {
  if (!options.cpus().empty() && !llvm::is_contained(options.cpus(), "native"))
    return absl::OkStatus();
  if (options.cpus_size() > 1)
    return absl::InvalidArgumentError(
        "'native' cannot be one of several CPUs; name the CPU instead");

  static const NativeCpu native = detectCpu();
  options.clear_cpus();
  options.add_cpus(native.name);
  std::vector<std::string> features = native.features;
  llvm::append_range(features, options.features());
  options.mutable_features()->Assign(features.begin(), features.end());
  return absl::OkStatus();
}

} // namespace kiln
