#include "compiler/dialect/KilnOps.h"
#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/Schedule.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace kiln {
namespace {

/// The stores that fill a tensor's border, one slab at a time.
SmallVector<Stage> borderOf(ExprPool &pool, const Tensor &tensor) {
  SmallVector<Stage> slabs;
  const Layout &layout = tensor.layout;
  for (auto [place, dim] : llvm::enumerate(layout.order))
    for (bool isAfter : {false, true}) {
      int64_t width = (isAfter ? layout.after : layout.before)[dim];
      if (width == 0)
        continue;
      Stage &slab = slabs.emplace_back();
      Exprs indices(layout.order.size());
      for (auto [otherPlace, other] : llvm::enumerate(layout.order)) {
        Expr first = pool.index(0), count = extentOf(tensor.vars[other]);
        if (otherPlace == place) {
          first = isAfter ? count : first - width;
          count = pool.index(width);
        } else if (otherPlace > place) {
          first = first - layout.before[other];
          count = count + (layout.before[other] + layout.after[other]);
        }
        indices[other] = first + slab.vars.emplace_back(pool.var(count));
      }
      slab.store = {tensor.id, tensor.positionOf(pool, indices), layout.border};
    }
  return slabs;
}

/// The arithmetic that the program spells out.
double flopsOf(const Tensor &tensor) {
  double flops = 0;
  for (Expr e : postOrder(tensor.value))
    if (e.is(Op::Reduce))
      flops += estimateTrips(e->freeVars) * estimateTrips(e->loopVars());
    else if (costOf(e->op) > 0 && !e.is(Op::Load) && !isWidening(e) &&
             llvm::all_of(e->freeVars,
                          [](Expr var) { return !var->args.empty(); }))
      flops += estimateTrips(e->freeVars);
  return flops;
}

class Launcher {
public:
  Launcher(TensorGraph &graph, Compilation &compilation,
           Microkernels &microkernels, MLIRContext *context)
      : graph(graph), compilation(compilation), microkernels(microkernels),
        builder(context), location(builder.getUnknownLoc()) {}

  void run();

private:
  Kernel scheduleKernel(const Tensor &tensor);
  void describe(const Tensor &tensor, Kernel &kernel);
  Value launch(const Tensor &tensor);
  Value dataOf(BufferId buffer, Type type = {});
  Value valueOf(BufferId buffer);
  Value emptyFor(const Tensor &tensor);
  Value sizeOf(Expr e) {
    return graph.symbols.materialize(builder, location, e);
  }

  TensorGraph &graph;
  Compilation &compilation;
  Microkernels &microkernels;
  OpBuilder builder;
  Location location;
  llvm::DenseMap<TensorId, Value> values;
};

/// Its bytes, unless `type` says otherwise.
Value Launcher::dataOf(BufferId buffer, Type type) {
  Constant::Ref constant = graph.constants.find(buffer);
  compilation.program.data.push_back(Constant::pieceOf(constant));
  if (!type)
    type = RankedTensorType::get(int64_t(constant->size), builder.getI8Type());
  return DataOp::create(builder, location, type, constant->symbol);
}

Value Launcher::valueOf(BufferId buffer) {
  if (graph.constants.find(buffer))
    return dataOf(buffer);
  if (graph[buffer].role == Role::Input)
    return graph[buffer].original;
  if (!values.contains(buffer))
    llvm::report_fatal_error("a kernel reads a tensor that none stores");
  return values[buffer];
}

/// Only kernels see what does not escape, so that is just bytes.
Value Launcher::emptyFor(const Tensor &tensor) {
  Exprs shape = tensor.shape();
  RankedTensorType type;
  if (tensor.escapes) {
    type = llvm::cast<RankedTensorType>(tensor.original.getType());
  } else {
    shape = {tensor.storageSize(graph.pool) * bytesOf(tensor.type)};
    type = RankedTensorType::get(
        constantOf(shape[0]).value_or(ShapedType::kDynamic),
        builder.getI8Type());
  }
  SmallVector<Value> extents;
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (type.isDynamicDim(dim))
      extents.push_back(sizeOf(extent));
  return tensor::EmptyOp::create(builder, location, type, extents);
}

Kernel Launcher::scheduleKernel(const Tensor &tensor) {
  KernelBuilder kernel(graph.pool, graph.constants, microkernels, compilation);
  if (graph.joints.contains(tensor.id))
    graph.joints[tensor.id].schedule(kernel);
  else
    schedule(kernel, graph.stageOf(tensor));
  addOnce(kernel, borderOf(graph.pool, tensor));
  return kernel.finish(tensor.id);
}

void Launcher::describe(const Tensor &tensor, Kernel &kernel) {
  KernelFacts &facts = kernel.piece.facts;
  Program &program = compilation.program;
  kernel.piece.symbol =
      facts.family + "_" + std::to_string(program.code.size());
  std::set<uint32_t> lines(tensor.lines.begin(), tensor.lines.end());
  facts.lines.assign(lines.begin(), lines.end());
  llvm::SmallSetVector<StringRef, 4> said;
  for (Remark &remark : kernel.remarks)
    if (said.insert(remark.message))
      program.remarks.push_back({remark.kind, tensor.lines[0], remark.message});
  if (!kernel.units.is(Op::Const))
    return;
  facts.flops = flopsOf(tensor);
  for (TensorId part : graph.joints.lookup(tensor.id).parts)
    facts.flops += flopsOf(graph[part]);
  facts.bytes = tensor.elements() * bytesOf(tensor.type);
  for (const Argument &input : kernel.inputs)
    if (Constant::Ref constant =
            input.buffer ? graph.constants.find(*input.buffer) : nullptr)
      facts.bytes += constant->size;
    else if (input.buffer)
      facts.bytes +=
          graph[*input.buffer].elements() * bytesOf(graph[*input.buffer].type);
}

Value Launcher::launch(const Tensor &tensor) {
  Kernel kernel = scheduleKernel(tensor);
  describe(tensor, kernel);
  SmallVector<Value> inputs;
  for (auto [buffer, symbol] : kernel.inputs)
    inputs.push_back(buffer ? valueOf(*buffer) : sizeOf(symbol));
  SmallVector<Attribute> messages;
  for (int64_t message : kernel.messages)
    messages.push_back(graph.messages[message]);
  Value units = sizeOf(kernel.units), tasks = sizeOf(kernel.tasks);
  Value scratch = sizeOf(kernel.scratchBytes), output = emptyFor(tensor);
  auto op = LaunchOp::create(
      builder, location, output.getType(), kernel.piece.symbol, units, tasks,
      scratch, inputs, output, /*update=*/false,
      messages.empty() ? ArrayAttr() : builder.getArrayAttr(messages));
  compilation.program.code.push_back(std::move(kernel.piece));
  return op.getResult(0);
}

void Launcher::run() {
  for (TensorId id : graph.order) {
    Tensor &tensor = graph[id];
    if (tensor.role != Role::Stored && !tensor.escapes)
      continue;
    builder.setInsertionPoint(tensor.anchor);
    location = tensor.anchor->getLoc();
    Value value;
    if (tensor.role == Role::Constant) {
      auto type = llvm::cast<RankedTensorType>(tensor.original.getType());
      SmallVector<int64_t> shape(
          llvm::map_range(tensor.shape(), [](Expr e) { return e->value; }));
      value = builder.createOrFold<tensor::CastOp>(
          location, type, dataOf(id, type.clone(shape)));
    } else {
      value = values[id] = launch(tensor);
    }
    if (tensor.escapes)
      tensor.original.replaceAllUsesWith(value);
  }
  for (Operation *op : llvm::reverse(graph.liftedOps))
    if (op->use_empty())
      op->erase();
}

} // namespace

void launch(TensorGraph &graph, Compilation &compilation,
            Microkernels &microkernels) {
  if (!graph.liftedOps.empty())
    Launcher(graph, compilation, microkernels, graph.liftedOps[0]->getContext())
        .run();
}

} // namespace kiln
