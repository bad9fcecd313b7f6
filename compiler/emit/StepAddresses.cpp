#include "compiler/emit/StepAddresses.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kiln {
namespace {

/// The addresses `pointer + sum of scale * term + stride * counter`. Like the
/// IR's arithmetic, all of it wraps.
struct Stream {
  Value *pointer = nullptr;
  SmallMapVector<Value *, uint64_t, 4> terms;
  uint64_t stride = 0;

  bool operator==(const Stream &other) const {
    return pointer == other.pointer && stride == other.stride &&
           terms.size() == other.terms.size() &&
           all_of(terms, [&](const auto &term) {
             return other.terms.lookup(term.first) == term.second;
           });
  }
};

/// A stream, and each address in the loop that lies a constant away from it.
struct Group {
  Stream stream;
  SmallVector<std::pair<Instruction *, uint64_t>> addresses;
};

class LoopStepper {
public:
  LoopStepper(Loop &loop, PHINode &counter)
      : loop(loop), counter(counter), before(*loop.getLoopPreheader()),
        latch(*loop.getLoopLatch()), builder(before.getTerminator()) {}

  void run(bool hasIndexedAddresses) {
    std::vector<Group> groups = findGroups();
    DenseMap<int64_t, unsigned> streamsOfStride;
    for (const Group &group : groups)
      ++streamsOfStride[group.stream.stride];
    for (const Group &group : groups)
      rewrite(group,
              hasIndexedAddresses && streamsOfStride[group.stream.stride] > 1);
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
    retireCounter();
  }

private:
  /// Bounds the work on one address, whose operands may share subexpressions.
  static constexpr int kMostSteps = 200;

  /// Adds `scale * value`, unless it is not linear.
  bool add(Value *value, uint64_t scale, Stream &stream, uint64_t &offset) {
    Value *left = nullptr;
    Value *right = nullptr;
    uint64_t number = 0;
    if (!value->getType()->isIntegerTy(64) || ++steps > kMostSteps)
      return false;
    if (value == &counter) {
      stream.stride += scale;
    } else if (match(value, m_ConstantInt(number))) {
      offset += scale * number;
    } else if (match(value, m_Add(m_Value(left), m_Value(right)))) {
      return add(left, scale, stream, offset) &&
             add(right, scale, stream, offset);
    } else if (match(value, m_Mul(m_Value(left), m_ConstantInt(number)))) {
      return add(left, scale * number, stream, offset);
    } else {
      stream.terms[value] += scale;
      return hoist(value);
    }
    return true;
  }

  bool hoist(Value *value) {
    bool changed = false;
    return loop.makeLoopInvariant(value, changed);
  }

  bool addAddress(Value *address, Stream &stream, uint64_t &offset) {
    auto *step = dyn_cast<GetElementPtrInst>(address);
    if (!step || step->getNumIndices() != 1) {
      stream.pointer = address;
      return hoist(address);
    }
    return add(step->getOperand(1),
               step->getDataLayout().getTypeAllocSize(
                   step->getSourceElementType()),
               stream, offset) &&
           addAddress(step->getPointerOperand(), stream, offset);
  }

  std::vector<Group> findGroups() {
    SmallVector<Instruction *> addresses;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block)
        if (isa<GetElementPtrInst>(instruction) &&
            instruction.getType()->isPointerTy() &&
            !all_of(instruction.users(), IsaPred<GetElementPtrInst>))
          addresses.push_back(&instruction);

    std::vector<Group> groups;
    for (Instruction *address : addresses) {
      Stream stream;
      uint64_t offset = 0;
      steps = 0;
      if (!addAddress(address, stream, offset) || !isInt<32>(stream.stride))
        continue;
      auto group = std::ranges::find(groups, stream, &Group::stream);
      if (group == groups.end())
        group = groups.insert(group, {std::move(stream)});
      group->addresses.emplace_back(address, offset);
    }
    return groups;
  }

  /// A value that starts at `first` and gains `stride` in each iteration.
  PHINode *makeInduction(Value *first, uint64_t stride) {
    builder.SetInsertPoint(&counter);
    PHINode *phi = builder.CreatePHI(first->getType(), 2);
    builder.SetInsertPoint(latch.getTerminator());
    phi->addIncoming(first, &before);
    phi->addIncoming(advance(phi, builder.getInt64(stride)), &latch);
    if (!leader)
      std::tie(leader, leaderStride) = std::pair(phi, stride);
    return phi;
  }

  Value *advance(Value *value, Value *distance) {
    return value->getType()->isPointerTy()
               ? builder.CreatePtrAdd(value, distance)
               : builder.CreateAdd(value, distance);
  }

  void rewrite(const Group &group, bool sharesOffset) {
    const Stream &stream = group.stream;
    // Far constants would not fit in an instruction, so the first is in the
    // base.
    uint64_t origin = group.addresses.front().second;
    builder.SetInsertPoint(before.getTerminator());
    Value *base = stream.pointer;
    for (auto [term, scale] : stream.terms)
      base = advance(base, builder.CreateMul(term, builder.getInt64(scale)));
    base = advance(base, builder.getInt64(origin));

    if (stream.stride && sharesOffset) {
      PHINode *&offset = offsets[stream.stride];
      if (!offset)
        offset = makeInduction(builder.getInt64(0), stream.stride);
      builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
      base = advance(base, offset);
    } else if (stream.stride) {
      base = makeInduction(base, stream.stride);
    }
    for (auto [address, offset] : group.addresses) {
      // It may have left the loop along with a term of another address.
      if (!loop.contains(address))
        continue;
      builder.SetInsertPoint(address);
      address->replaceAllUsesWith(
          advance(base, builder.getInt64(offset - origin)));
      replaced.push_back(address);
    }
  }

  /// If only the exit test still needs the counter, an address can do its job.
  void retireCounter() {
    Value *stepped = counter.getIncomingValueForBlock(&latch);
    Value *count = nullptr;
    auto *branch = dyn_cast<BranchInst>(latch.getTerminator());
    if (!leader || !counter.hasOneUse() || !stepped->hasNUses(2) ||
        !match(branch, m_Br(m_OneUse(m_SpecificICmp(ICmpInst::ICMP_NE,
                                                    m_Specific(stepped),
                                                    m_Value(count))),
                            m_Specific(loop.getHeader()), m_BasicBlock())) ||
        !hoist(count))
      return;
    builder.SetInsertPoint(before.getTerminator());
    Value *end =
        advance(leader->getIncomingValueForBlock(&before),
                builder.CreateMul(count, builder.getInt64(leaderStride)));
    builder.SetInsertPoint(branch);
    auto *test = cast<Instruction>(branch->getCondition());
    branch->setCondition(
        builder.CreateICmpNE(leader->getIncomingValueForBlock(&latch), end));
    test->eraseFromParent();
    RecursivelyDeleteDeadPHINode(&counter);
  }

  Loop &loop;
  PHINode &counter;
  BasicBlock &before;
  BasicBlock &latch;
  IRBuilder<> builder;
  int steps = 0;
  DenseMap<int64_t, PHINode *> offsets;
  /// The first induction made.
  PHINode *leader = nullptr;
  uint64_t leaderStride = 0;
  SmallVector<WeakTrackingVH> replaced;
};

} // namespace

void stepAddresses(Function &function, bool hasIndexedAddresses) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && loop->getLoopPreheader())
      if (PHINode *counter = loop->getCanonicalInductionVariable())
        LoopStepper(*loop, *counter).run(hasIndexedAddresses);
}

} // namespace kiln
