#include "compiler/expr/Renumbering.h"

#include "compiler/expr/Build.h"

namespace kiln {

Expr Renumbering::copy(Expr e) {
  Exprs args;
  for (Expr arg : e->args)
    args.push_back((*this)(arg));
  int64_t value = e->value;
  switch (e->op) {
  case Op::Const:
    return pool.constant(e->type, value);
  case Op::Var:
    return args.empty() ? pool.carried(e->type) : pool.var(args[0]);
  case Op::Symbol:
    return pool.symbol(e->type, numberIn(symbols, e), e->numbers[0]);
  case Op::Load:
  case Op::Keep:
  case Op::Recall:
  case Op::Prefetch:
    value = buffer(value);
    break;
  case Op::Check:
    value = numberIn(messages, value);
    break;
  default:
    break;
  }
  return build(e->op, e->type, args, value, e->numbers);
}

Expr Renumbering::operator()(Expr e) {
  if (Expr known = copies.lookup(e))
    return known;
  Expr result = copy(e);
  return copies[e] = result;
}

} // namespace kiln
