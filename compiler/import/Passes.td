include "mlir/Pass/PassBase.td"

// `parseModule` has loaded every dialect, so no pass lists those that it needs.

def DropUnusedPass : Pass<"kiln-drop-unused", "::mlir::ModuleOp"> {
  let summary = "Erases the private symbols that no public one needs";
  let description = [{
    Front ends leave some that kiln would refuse, such as a mutable random seed.
    Upstream's pass visits every attribute, so it runs only if a symbol is private.
  }];
}

def CheckInputPass : Pass<"kiln-check-input", "::mlir::ModuleOp"> {
  let summary = "Refuses what kiln does not take";
  let description = [{
    Fails on foreign dialects, mutable globals, types that have no dense layout
    or pass a limit, and a module without a public function. Changes nothing.
  }];
}

def InlineGlobalsPass : Pass<"kiln-inline-globals", "::mlir::ModuleOp"> {
  let summary = "Turns `ml_program` globals into constants";
  let description = [{
    Expects immutable globals with values. Each load becomes an `arith.constant`.
  }];
}

def LowerTosaPass : Pass<"kiln-lower-tosa", "::mlir::ModuleOp"> {
  let summary = "Lowers TOSA to linalg, tensor, arith and scf";
  let description = [{
    Runs upstream's conversions, without their constant folding. Leaves alone the
    functions that have no TOSA op.
  }];
}

def DropSignednessPass : Pass<"kiln-drop-signedness", "::mlir::ModuleOp"> {
  let summary = "Makes every integer type signless";
  let description = [{
    By now the ops say how they read their operands. Removes the casts that this
    makes trivial, and fails if an unrealized cast remains. Marks the arguments and
    results of functions that were unsigned with `kiln.unsigned`, for the header.
  }];
}

def LowerTmTensorPass : Pass<"kiln-lower-tm-tensor", "::mlir::ModuleOp"> {
  let summary = "Lowers torch-mlir's `tm_tensor` ops";
  let description = [{
    Attention becomes contractions around a softmax, and a short scan of constants
    becomes a reduction, which later phases can evaluate. The rest become `scf`
    loops on tensors, which assert that indices and extents are in range.
  }];
}

def DecomposePass : Pass<"kiln-decompose", "::mlir::ModuleOp"> {
  let summary = "Rewrites tensor ops in terms of a small set";
  let description = [{
    Replaces softmax, pack, unpack, arithmetic on tensors, and the tensor dialect's
    reshape, splat, generate, bitcast, gather and scatter. Leaves every `LinalgOp`,
    and concats, slices, collapses, expansions and pads, none of them negative.
  }];
}

def LowerScalarsPass : Pass<"kiln-lower-scalars", "::mlir::ModuleOp"> {
  let summary = "Rewrites scalar ops in terms of a small set";
  let description = [{
    Expects signless integers. Replaces the `index` dialect, all of `complex` but
    `create`, `re`, `im` and `constant`, `math`'s class tests, `clampf` and
    `sincos`, and atomic products. Makes an `arith` shift by the width or more shift
    all bits out.
  }];
}

def GuardGathersPass : Pass<"kiln-guard-gathers", "::mlir::ModuleOp"> {
  let summary = "Makes a gather give zero outside its tensor";
  let description = [{
    Guards each `tensor.extract` in a linalg body, in those indices that depend on
    a tensor's elements. Front ends read past the edge and then discard the value,
    so failing the call would be wrong. Leaves alone indices made from positions.
  }];
}

def InlineCallsPass : Pass<"kiln-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines calls into the public functions";
  let description = [{
    Leaves only public and external functions, and calls to the latter. Fails on
    recursion, and if the module would grow past a limit.
  }];
}

def DetensorizePass : Pass<"kiln-detensorize", "::mlir::ModuleOp"> {
  let summary = "Turns rank-0 tensors into scalars through control flow";
  let description = [{
    Converts the values that `cf`, `scf` and `affine` control flow carries, and the
    linalg ops without loops. Signatures and entry blocks keep their types. Leaves
    alone functions without control flow, whose rank-0 ops are better fused.
  }];
}

def SimplifyPass : Pass<"kiln-simplify", "::mlir::ModuleOp"> {
  let summary = "Folds sizes and removes dead ops, in linear time";
  let description = [{
    Folds the integer code between linalg ops. Never folds a tensor constant, nor a
    `math` op, whose folders call the host's libm.
  }];
}
