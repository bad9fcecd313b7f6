#include "compiler/kernel/ir/Statement.h"

#include "llvm/ADT/StringExtras.h"

using std::to_string;

namespace kiln {
namespace {

std::string factorText(const char *name, unsigned factor) {
  return factor > 1 ? std::string(" ") + name + " " + to_string(factor) : "";
}

void printNest(const Nest &nest, Printer &printer) {
  SmallVector<std::string> loops;
  for (const Loop &loop : nest.loops)
    loops.push_back(printer.declare(loop.var) +
                    factorText("lanes", loop.lanes) +
                    factorText("unroll", loop.unroll));
  printer.line("nest (" + llvm::join(loops, ", ") + ")" +
               factorText("reduction lanes", nest.reductionLanes) +
               factorText("reduction unroll", nest.reductionUnroll) +
               (nest.interleaves ? " interleaved" : ""));
  ++printer.indent;
  for (const Store &store : nest.stores) {
    std::string address = printer(store.address);
    printer.line("b" + to_string(store.buffer) + "[" + address +
                 "] = " + printer(store.value));
  }
  --printer.indent;
}

void printCall(const Call &call, Printer &printer) {
  SmallVector<std::string> arguments;
  for (const auto &[buffer, value] : call.arguments)
    arguments.push_back((buffer ? "b" + to_string(*buffer) + " + " : "") +
                        printer(value));
  printer.line("call " + call.callee + "(" + llvm::join(arguments, ", ") + ")");
}

void printNested(const std::string &head, const Block &block,
                 Printer &printer) {
  printer.line(head);
  ++printer.indent;
  print(block, printer);
  --printer.indent;
}

} // namespace

Exprs exprsOf(ArrayRef<Store> stores) {
  Exprs exprs;
  for (const Store &store : stores)
    exprs.append({store.address, store.value});
  return exprs;
}

Stores mapStores(ArrayRef<Store> stores, llvm::function_ref<Expr(Expr)> map) {
  Stores mapped;
  for (const Store &store : stores)
    mapped.push_back({store.buffer, map(store.address), map(store.value)});
  return mapped;
}

void renumber(Block &block, Renumbering &copy) {
  Overloaded mapStatement{
      [&](Nest &nest) {
        for (Loop &loop : nest.loops)
          loop.var = copy(loop.var);
        nest.stores = mapStores(nest.stores, copy);
        for (Store &store : nest.stores)
          store.buffer = copy.buffer(store.buffer);
      },
      [&](Call &call) {
        for (auto &[buffer, value] : call.arguments) {
          if (buffer)
            buffer = copy.buffer(*buffer);
          value = copy(value);
        }
      },
      [&](Let &let) { let = {copy(let.var), copy(let.value)}; },
      [&](For &loop) {
        loop.var = copy(loop.var);
        renumber(loop.body, copy);
      },
      [&](If &branch) {
        branch.condition = copy(branch.condition);
        renumber(branch.then, copy);
        renumber(branch.otherwise, copy);
      }};
  for (Statement &statement : block)
    std::visit(mapStatement, statement);
}

void print(const Block &block, Printer &printer) {
  Overloaded printStatement{
      [&](const Nest &nest) { printNest(nest, printer); },
      [&](const Call &call) { printCall(call, printer); },
      [&](const Let &let) {
        std::string var = printer.declare(let.var);
        printer.line("let " + var + " = " + printer(let.value));
      },
      [&](const For &loop) {
        printNested("for " + printer.declare(loop.var), loop.body, printer);
      },
      [&](const If &branch) {
        printNested("if " + printer(branch.condition), branch.then, printer);
        if (!branch.otherwise.empty())
          printNested("else", branch.otherwise, printer);
      }};
  for (const Statement &statement : block)
    std::visit(printStatement, statement);
}

} // namespace kiln
