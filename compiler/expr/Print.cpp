#include "compiler/expr/Print.h"

#include "compiler/expr/Math.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

using std::to_string;

namespace kiln {
namespace {

std::string opName(Op op) {
  static constexpr const char *kNames[] = {
#define KILN_OP(Name, Text, Cost) Text,
#include "compiler/expr/Ops.def"
  };
  return kNames[unsigned(op)];
}

std::string constantText(Expr e) {
  if (e->type == Scalar::I1)
    return e->value ? "true" : "false";
  if (e->type == Scalar::I64)
    return to_string(e->value);
  std::string digits = to_string(e->value);
  if (isFloat(e->type)) {
    double value = toDouble(e->type, e->value);
    char text[32];
    char *end = e->type == Scalar::F64
                    ? std::to_chars(text, std::end(text), value).ptr
                    : std::to_chars(text, std::end(text), float(value)).ptr;
    digits = std::isnan(value) ? "0x" + llvm::utohexstr(e->value)
                               : std::string(text, end);
  }
  return digits + ":" + std::string(nameOf(e->type));
}

std::string headOf(Expr e) {
  std::string name = opName(e->op);
  switch (e->op) {
  case Op::Math:
    return std::string(nameOf(MathFunction(e->value)));
  case Op::Compare:
    return llvm::CmpInst::getPredicateName(Predicate(e->value)).str();
  case Op::Reduce:
    return name + " " + opName(Op(e->value));
  case Op::Load:
  case Op::Keep:
  case Op::Recall:
  case Op::Prefetch:
    return name + " b" + to_string(e->value);
  case Op::Fold:
    return name + " " + to_string(e->value) + "/" + to_string(e->numbers[0]);
  case Op::Check:
  case Op::Dot:
    return name + " " + to_string(e->value);
  default:
    return name;
  }
}

} // namespace

void Printer::line(const std::string &content) {
  text.append(2 * indent, ' ').append(content).push_back('\n');
}

std::string Printer::declare(Expr var) {
  std::string name = (*this)(var);
  return name + (var->args.empty() ? ":" + std::string(nameOf(var->type))
                                   : " < " + (*this)(extentOf(var)));
}

std::string Printer::polynomial(Expr e) {
  SmallVector<std::string> parts;
  for (auto [i, arg] : llvm::enumerate(e->args)) {
    bool isScaled = e.is(Op::Sum) && e->numbers[i] != 1;
    parts.push_back((isScaled ? to_string(e->numbers[i]) + "*" : "") +
                    (*this)(arg));
  }
  if (e->value != 0)
    parts.push_back(to_string(e->value));
  return llvm::join(parts, e.is(Op::Sum) ? " + " : "*");
}

std::string Printer::operation(Expr e) {
  SmallVector<std::string> args;
  for (Expr operand : e->operands())
    args.push_back((*this)(operand));
  if (e.is(Op::Load) && e[0].isTrue())
    args.erase(args.begin());
  for (Expr var : e->boundVars())
    args.push_back(declare(var));
  std::string name = "%" + to_string(valueCount++);
  line(name + " = " + headOf(e) + "(" + llvm::join(args, ", ") +
       ") : " + std::string(nameOf(e->type)));
  return name;
}

std::string Printer::operator()(Expr e) {
  if (auto known = names.find(e); known != names.end())
    return known->second;
  std::string name;
  if (e.is(Op::Const))
    name = constantText(e);
  else if (e.is(Op::Var))
    name = "i" + to_string(varCount++);
  else if (e.is(Op::Symbol))
    name = (e->numbers[0] ? "n" : "s") + to_string(e->value);
  else if (e.is(Op::Sum) || e.is(Op::Product))
    name = polynomial(e);
  else
    name = operation(e);
  return names[e] = name;
}

} // namespace kiln
