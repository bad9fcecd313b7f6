include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TmTensor_Dialect : Dialect {
  let name = "tm_tensor";
  let cppNamespace = "::kiln::tm";
  let summary = "The ops that torch-mlir leaves beside linalg, on tensors only";
}

class TmTensor_Op<string mnemonic, dag attributes>
    : Op<TmTensor_Dialect, mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<AnyRankedTensor>:$inputs,
                            Variadic<AnyRankedTensor>:$outputs), attributes);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasVerifier = 1;
  string operandFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $outputs `:` type($outputs) `)`
  }];
  string resultFormat = "(`->` type($results)^)?";
}

class TmTensor_BodyOp<string mnemonic, dag attributes, string attributeFormat>
    : TmTensor_Op<mnemonic, attributes> {
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = attributeFormat # operandFormat # "$region" # resultFormat;
}

def TmTensor_ScanOp : TmTensor_BodyOp<"scan", (ins I64Attr:$dimension, BoolAttr:$inclusive),
    "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict"> {
  let summary = "Running totals along a dimension";
  let description = [{
    The outputs are the totals, and an accumulator that lacks the dimension. The
    body combines the total so far with an element. An inclusive scan starts with
    the first element. An exclusive one starts with the accumulator, and lags by
    one element. Each combined total is also stored in the accumulator.
  }];
}

def TmTensor_ScatterOp : TmTensor_BodyOp<"scatter",
    (ins DenseI64ArrayAttr:$dimension_map, DefaultValuedAttr<BoolAttr, "true">:$unique_indices),
    "attr-dict `unique_indices` `(` $unique_indices `)`"> {
  let summary = "Combines slices into a tensor at given positions";
  let description = [{
    The inputs are updates and indices, with one row of each for every slice.
    Column `i` of the indices offsets the slice along `dimension_map[i]`. The body
    combines an update with the element that is there.
  }];
}

def TmTensor_SortOp : TmTensor_BodyOp<"sort", (ins I64Attr:$dimension),
    "attr-dict `dimension` `(` $dimension `)`"> {
  let summary = "Sorts the outputs together along a dimension";
  let description = [{
    The body takes an earlier and a later element of each output, and says whether
    they may stay in that order.
  }];
}

def TmTensor_TopkOp : TmTensor_BodyOp<"topk", (ins I64Attr:$dimension),
    "attr-dict `dimension` `(` $dimension `)`"> {
  let summary = "The best few elements along a dimension, and their indices";
  let description = [{
    The inputs are values and, optionally, their indices. The outputs hold the best
    so far. The body says whether its first argument beats its second; among equals
    the lower index wins.
  }];
}

def TmTensor_AttentionOp : TmTensor_Op<"attention", (ins OptionalAttr<F64Attr>:$scale)> {
  let summary = "softmax(query keyᵀ scale + mask) value";
  let description = [{
    The inputs are query, key, value and an optional mask, in which a false `i1`
    stands for -inf. A row that is all masked gives zeros. `scale` defaults to the
    inverse square root of the query's last extent.
  }];
  let assemblyFormat = "attr-dict" # operandFormat # resultFormat;
}

def TmTensor_YieldOp : Op<TmTensor_Dialect, "yield", [Pure, ReturnLike, Terminator]> {
  let summary = "Gives the result of a body";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "attr-dict $value `:` type($value)";
}
