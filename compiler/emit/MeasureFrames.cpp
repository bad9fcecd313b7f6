#include "compiler/emit/MeasureFrames.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace kiln {
namespace {

using Names = std::set<std::string>;

uint64_t frameBytes(const llvm::MachineFunction &function) {
  const llvm::MachineFrameInfo &frame = function.getFrameInfo();
  const llvm::TargetSubtargetInfo &subtarget = function.getSubtarget();
  const llvm::TargetFrameLowering &lowering = *subtarget.getFrameLowering();
  // What lies above the local area is the return address, where calls push it.
  uint64_t bytes = frame.getStackSize() - lowering.getOffsetOfLocalArea();
  // The prologue rounds both the stack pointer and the size of the locals.
  if (subtarget.getRegisterInfo()->hasStackRealignment(function))
    bytes += 2 * frame.getMaxAlign().value();
  if (!lowering.hasReservedCallFrame(function))
    bytes += llvm::alignTo(frame.getMaxCallFrameSize(), 16);
  return bytes;
}

/// Adds the functions that `constant` is, or that a table behind it holds.
void addFunctions(const llvm::Constant &constant, Names &names,
                  llvm::SmallPtrSetImpl<const llvm::Constant *> &seen) {
  if (!seen.insert(&constant).second)
    return;
  if (llvm::isa<llvm::Function>(constant)) {
    names.insert(constant.getName().str());
    return;
  }
  for (const llvm::Value *operand : constant.operands())
    if (const auto *inner = llvm::dyn_cast<llvm::Constant>(operand))
      addFunctions(*inner, names, seen);
}

Frame measure(const llvm::MachineFunction &function) {
  Frame frame = {function.getName().str(), frameBytes(function),
                 function.getFrameInfo().hasVarSizedObjects()};
  Names calls;
  Names takes;
  llvm::SmallPtrSet<const llvm::Constant *, 16> seen;
  for (const llvm::MachineBasicBlock &block : function) {
    for (const llvm::MachineInstr &instruction : block.instrs()) {
      bool isCall = instruction.isCall(llvm::MachineInstr::IgnoreBundle);
      bool namesCallee = false;
      for (const llvm::MachineOperand &operand : instruction.operands()) {
        if (isCall && operand.isSymbol()) {
          calls.insert(operand.getSymbolName());
          namesCallee = true;
        } else if (isCall && operand.isGlobal() &&
                   llvm::isa<llvm::Function>(operand.getGlobal())) {
          calls.insert(operand.getGlobal()->getName().str());
          namesCallee = true;
        } else if (operand.isGlobal()) {
          addFunctions(*operand.getGlobal(), takes, seen);
        }
      }
      frame.callsIndirectly |= isCall && !namesCallee;
    }
  }
  frame.calls.assign(calls.begin(), calls.end());
  frame.takes.assign(takes.begin(), takes.end());
  return frame;
}

class MeasureFrames : public llvm::MachineFunctionPass {
public:
  explicit MeasureFrames(std::vector<Frame> &frames)
      : MachineFunctionPass(id), frames(frames) {}

  llvm::StringRef getPassName() const override { return "Measure frames"; }

  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction &function) override {
    frames.push_back(measure(function));
    return false;
  }

private:
  static inline char id = 0;
  std::vector<Frame> &frames;
};

} // namespace

llvm::Pass *createMeasureFramesPass(std::vector<Frame> &frames) {
  return new MeasureFrames(frames);
}

} // namespace kiln
