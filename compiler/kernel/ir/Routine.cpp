#include "compiler/kernel/ir/Routine.h"

#include "llvm/ADT/StringExtras.h"

namespace kiln {

std::string describe(const Routine &routine) {
  Printer printer;
  SmallVector<std::string> parameters;
  for (const auto &[buffer, symbol] : routine.parameters)
    parameters.push_back(buffer ? "b" + std::to_string(*buffer)
                                : printer(symbol) + ":" +
                                      std::string(nameOf(symbol->type)));
  printer.line((routine.unit ? "kernel (" : "microkernel (") +
               llvm::join(parameters, ", ") +
               (routine.strictFp ? ") strict" : ")"));
  ++printer.indent;
  for (const auto &[buffer, offset] : routine.scratch)
    printer.line("b" + std::to_string(*buffer) + " = scratch + " +
                 printer(offset));
  if (routine.unit) {
    std::string unit = printer.declare(routine.unit);
    printer.line("unit " + unit + ", first " + printer(routine.isFirstUnit));
  }
  print(routine.body, printer);
  return std::move(printer.text);
}

Routine clone(const Routine &original) {
  Routine routine{.strictFp = original.strictFp};
  Renumbering copy(*routine.pool);
  auto copyAll = [&](std::vector<Argument> arguments) {
    for (auto &[buffer, value] : arguments) {
      if (buffer)
        buffer = copy.buffer(*buffer);
      if (value)
        value = copy(value);
    }
    return arguments;
  };
  routine.parameters = copyAll(original.parameters);
  routine.scratch = copyAll(original.scratch);
  if (original.unit) {
    routine.unit = copy(original.unit);
    routine.isFirstUnit = copy(original.isFirstUnit);
  }
  // Messages keep their numbers, which are already in order of appearance.
  routine.body = original.body;
  renumber(routine.body, copy);
  return routine;
}

} // namespace kiln
