#include "compiler/base/DeadOps.h"
#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Bounds.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/Lifetimes.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Remarks.h"
#include "compiler/host/Sizes.h"
#include "compiler/host/Stacking.h"
#include "compiler/host/Upstream.h"

#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// What the planner takes a `?` to be when it orders the buffers.
constexpr double kGuessedExtent = 64;
constexpr size_t kMostFactors = 16;

constexpr StringRef kScratchAttr = "kiln.scratch";

struct Buffer {
  memref::AllocOp alloc;
  /// Each of these needs one more place for the allocation.
  SmallVector<Value> survivors;
  /// Of one place.
  Sizes::Sum bytes;
  Sizes::Sum offset;
};

int64_t staticBytes(MemRefType type) {
  auto bytes = int64_t(storageBytes(type.getElementType()));
  for (int64_t extent : type.getShape())
    bytes *= ShapedType::isStatic(extent) ? extent : 1;
  return bytes;
}

/// Splits a product, so that reshaped buffers are seen to be of one size. Only
/// factors that cannot be negative may be clamped apart.
bool splitProduct(Value value, SmallVectorImpl<Value> &factors) {
  if (auto product = value.getDefiningOp<arith::MulIOp>()) {
    size_t before = factors.size();
    if (before < kMostFactors) {
      factors.push_back(value);
      bool splits = splitProduct(product.getLhs(), factors) &&
                    splitProduct(product.getRhs(), factors);
      if (splits)
        factors.erase(factors.begin() + before);
      else
        factors.truncate(before + 1);
      return splits;
    }
  }
  factors.push_back(value);
  return isa<BlockArgument>(value) ||
         getConstantIntValue(value).value_or(-1) >= 0;
}

/// The start of the first of its places that no survivor points into.
Value freePlace(OpBuilder &builder, const Buffer &buffer, Value workspace,
                Value offset, Value bytes) {
  Location loc = buffer.alloc->getLoc();
  auto addressOf = [&](Value view) -> Value {
    return memref::ExtractAlignedPointerAsIndexOp::create(builder, loc, view);
  };
  SmallVector<Value> taken;
  for (Value survivor : buffer.survivors)
    taken.push_back(arith::SubIOp::create(builder, loc, addressOf(survivor),
                                          addressOf(workspace)));
  // Each round steps over one place, if that is taken.
  for (size_t round = 0; round < taken.size(); ++round) {
    Value next = arith::AddIOp::create(builder, loc, offset, bytes);
    Value current = offset;
    for (Value start : taken) {
      Value isInside = arith::CmpIOp::create(
          builder, loc, arith::CmpIPredicate::ult,
          arith::SubIOp::create(builder, loc, start, current), bytes);
      offset = arith::SelectOp::create(builder, loc, isInside, next, offset);
    }
  }
  return offset;
}

void replaceByView(memref::AllocOp alloc, Value address, Value offset) {
  IRRewriter(alloc).replaceOpWithNewOp<ViewOp>(alloc, alloc.getType(), address,
                                               offset, alloc.getDynamicSizes());
}

void moveToHeap(const Buffer &buffer) {
  memref::AllocOp alloc = buffer.alloc;
  OpBuilder builder(alloc);
  Sizes sizes(builder, alloc.getLoc());
  Value bytes = sizes.checkedValueOf(
      sizes.product(staticBytes(alloc.getType()),
                    SmallVector<Value>(alloc.getDynamicSizes())));
  replaceByView(alloc,
                ReserveOp::create(builder, alloc.getLoc(),
                                  addressType(alloc.getContext()), bytes,
                                  buffer.survivors),
                Value());
}

class Planner {
public:
  Planner(func::FuncOp function, Program &program)
      : function(function), remarks(function, program), order(function),
        lifetimes(function, order),
        builder(OpBuilder::atBlockBegin(&function.front())),
        bounds(function, builder), sizes(builder, function.getLoc()) {}

  void run(Entry *entry);

private:
  void collect(memref::AllocOp alloc);
  void collect(LaunchOp launch);
  Sizes::Sum place();
  void describe(Entry &entry);

  func::FuncOp function;
  Remarks remarks;
  ProgramOrder order;
  Lifetimes lifetimes;
  /// Stays before the function's first op.
  OpBuilder builder;
  Bounds bounds;
  Sizes sizes;
  std::vector<Buffer> planned, unbounded;
  std::vector<Tenant> tenants;
  SmallVector<LaunchOp> launches;
  SmallVector<Sizes::Sum> scratches;
  int64_t tasks = 1;
};

void Planner::collect(memref::AllocOp alloc) {
  Buffer buffer = {alloc, lifetimes.survivors(alloc)};
  SmallVector<Value> factors;
  // A bound may be far more than any call needs.
  constexpr double kMaxLooseElements = 1 << 26;
  double loose = 1;
  for (Value size : alloc.getDynamicSizes()) {
    if (bounds.upper(size) && !bounds.isExact(size))
      loose *= double(getConstantIntValue(bounds.upper(size)).value_or(1));
    if (!bounds.upper(size) || loose > kMaxLooseElements) {
      remarks.add("allocated", alloc,
                  "a buffer is on the heap: no extent bounds its size");
      return unbounded.push_back(buffer);
    }
    splitProduct(bounds.upper(size), factors);
  }
  if (alloc->hasAttr(kWasAllocaAttr))
    remarks.add("hoisted", alloc, "an alloca has moved to the workspace");
  int64_t bytes = staticBytes(alloc.getType());
  buffer.bytes = sizes.product(bytes, factors);
  auto guess = double(bytes);
  for (Value factor : factors)
    guess *= double(getConstantIntValue(factor).value_or(kGuessedExtent));
  guess = std::ceil(std::max(guess, 0.0) / kAlignment) * kAlignment;
  tenants.push_back(
      {lifetimes.of(alloc), guess * double(buffer.survivors.size() + 1)});
  planned.push_back(buffer);
}

void Planner::collect(LaunchOp launch) {
  launches.push_back(launch);
  tasks = std::max(tasks, getConstantIntValue(launch.getTasks())
                              .value_or(std::numeric_limits<int32_t>::max()));
  if (Value scratch = bounds.upper(launch.getScratch()))
    scratches.push_back(sizes.product(1, scratch));
}

/// Sets each offset, and returns the size of the whole.
Sizes::Sum Planner::place() {
  std::vector<Sizes::Sum> ends(planned.size());
  std::vector<bool> isCovered(planned.size());
  for (const Layer &layer : stackUp(tenants)) {
    Buffer &buffer = planned[layer.tenant];
    buffer.offset =
        sizes.max(llvm::map_to_vector(layer.below, [&](unsigned tenant) {
          isCovered[tenant] = true;
          return ends[tenant];
        }));
    Sizes::Sum &end = ends[layer.tenant] = buffer.offset;
    for (size_t i = 0; i <= buffer.survivors.size(); ++i)
      end = sizes.add(end, buffer.bytes);
  }
  std::set<Sizes::Sum> tops;
  for (auto [tenant, end] : llvm::enumerate(ends))
    if (!isCovered[tenant])
      tops.insert(end);
  return sizes.max(llvm::to_vector(tops));
}

void Planner::describe(Entry &entry) {
  entry.allocates = !unbounded.empty();
  DenseMap<Value, uint32_t> lastWriters;
  std::vector<unsigned> positions;
  for (LaunchOp launch : launches) {
    std::set<uint32_t> after;
    ValueRange updated =
        launch.getUpdate() ? launch.getOutputs() : ValueRange();
    for (ValueRange read : {ValueRange(launch.getInputs()), updated})
      for (Value operand : read)
        if (auto found = lastWriters.find(rootOf(operand));
            found != lastWriters.end())
          after.insert(found->second);
    for (Value output : launch.getOutputs())
      lastWriters[rootOf(output)] = entry.steps.size();
    entry.steps.push_back({launch.getKernel().str(),
                           sourceLocationOf(launch.getLoc()).line,
                           {after.begin(), after.end()}});
    positions.push_back(order.spanOf(launch).first);
  }
  for (auto [buffer, tenant] : llvm::zip(planned, tenants)) {
    std::optional<int64_t> offset = Sizes::constantOf(buffer.offset);
    std::optional<int64_t> bytes = Sizes::constantOf(buffer.bytes);
    auto first = llvm::lower_bound(positions, tenant.life.first);
    auto end = llvm::upper_bound(positions, tenant.life.last);
    if (offset && bytes && first != end && !buffer.alloc->hasAttr(kScratchAttr))
      entry.buffers.push_back({uint64_t(*offset),
                               *bytes * (buffer.survivors.size() + 1),
                               uint32_t(first - positions.begin()),
                               uint32_t(end - positions.begin() - 1),
                               sourceLocationOf(buffer.alloc.getLoc()).line});
  }
}

void Planner::run(Entry *entry) {
  for (Operation *op : order.ops())
    llvm::TypeSwitch<Operation *>(op).Case<memref::AllocOp, LaunchOp>(
        [&](auto known) { collect(known); });
  Value bytes = sizes.checkedValueOf(place());
  Value scratch = sizes.valueOf(sizes.max(scratches));
  Value workspace = WorkspaceOp::create(builder, function.getLoc(),
                                        addressType(function.getContext()),
                                        bytes, scratch, tasks);
  if (entry)
    describe(*entry);

  SmallVector<Value> offsets;
  for (const Buffer &buffer : planned) {
    OpBuilder before(buffer.alloc);
    Value offset = sizes.valueOf(buffer.offset);
    offsets.push_back(freePlace(before, buffer, workspace, offset,
                                sizes.valueOf(buffer.bytes)));
  }
  for (auto [buffer, offset] : llvm::zip(planned, offsets))
    replaceByView(buffer.alloc, workspace, offset);
  llvm::for_each(unbounded, moveToHeap);
}

/// The first thread's scratch is a buffer like any other, so it fills the gaps
/// between them.
void addScratchBuffer(LaunchOp launch) {
  std::optional<int64_t> bytes = getConstantIntValue(launch.getScratch());
  if (bytes == 0)
    return;
  OpBuilder builder(launch);
  auto alloc = memref::AllocOp::create(
      builder, launch.getLoc(),
      MemRefType::get(bytes.value_or(ShapedType::kDynamic),
                      builder.getI8Type()),
      bytes ? SmallVector<Value>() : SmallVector<Value>{launch.getScratch()});
  alloc->setAttr(kScratchAttr, builder.getUnitAttr());
  launch.getOutputsMutable().append(alloc.getResult());
}

void mergeEqualOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance(function);
  eraseDeadOps(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

} // namespace

LogicalResult planWorkspace(ModuleOp module, Compilation &compilation) {
  for (func::FuncOp function : hostFunctions(module)) {
    // Equal sizes must be one value to share their places.
    mergeEqualOps(function);
    function.walk(addScratchBuffer);
    Planner(function, compilation.program)
        .run(function->hasAttr(kEntryAttr)
                 ? &entryOf(function, compilation.program)
                 : nullptr);
    mergeEqualOps(function);
  }
  return success();
}

} // namespace kiln::host
