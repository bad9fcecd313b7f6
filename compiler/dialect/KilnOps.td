include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kiln_Dialect : Dialect {
  let name = "kiln";
  let cppNamespace = "::kiln";
  let summary = "How a host function reaches its kernels and their data";
}

def Kiln_DataOp : Op<Kiln_Dialect, "data", [Pure]> {
  let summary = "The read-only bytes of the `DataPiece` with this symbol";
  let arguments = (ins StrAttr:$symbol);
  let results = (outs AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef]>:$result);
  let assemblyFormat = "$symbol attr-dict `:` type($result)";
}

def Kiln_LaunchOp : Op<Kiln_Dialect, "launch", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs the `CodePiece` with this symbol, on any number of threads";
  let description = [{
    A kernel is the C function

        int32_t kernel(const uint64_t *slots, int64_t begin, int64_t end, void *scratch);

    `slots` has one entry for each of `inputs` and then each of `outputs`. That
    of a tensor or buffer is the address of its dense, row-major elements; that
    of a scalar holds its bits at the low end. Extents that the kernel needs are
    among `inputs`. No output overlaps another operand.

    The work is `units` independent units. The launch splits them into at most
    `tasks` ranges, and at most one for each thread. It calls the kernel once for
    each range that is not empty, with `scratch` bytes of the call's own, aligned
    to 64. A kernel returns 0, or `i + 1` to fail the call with `messages[i]`.

    A kernel writes all of each output and reads none, unless `update` is set:
    then it may read them, and leaves alone what it does not write.
  }];
  let arguments = (ins StrAttr:$kernel, Index:$units, Index:$tasks, Index:$scratch,
                       Variadic<AnyType>:$inputs, Variadic<AnyShaped>:$outputs,
                       UnitAttr:$update, OptionalAttr<StrArrayAttr>:$messages);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $kernel `units` $units `tasks` $tasks `scratch` $scratch
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
  }];
}

def Kiln_ViewOp : Op<Kiln_Dialect, "view", [Pure, AttrSizedOperandSegments]> {
  let summary = "The memory at a dense buffer's address, as another dense buffer";
  let description = [{
    `offset` is in bytes, and `extents` gives each `?` of the result. A
    `memref<i8>` stands for a bare address.
  }];
  let arguments = (ins AnyMemRef:$source, Optional<Index>:$offset, Variadic<Index>:$extents);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $source (`[` $offset^ `]`)? (`(` $extents^ `)`)? attr-dict `:` type($source) `to` type($result)
  }];
}

def Kiln_WorkspaceOp : Op<Kiln_Dialect, "workspace"> {
  let summary = "The address of the call's planned buffers, aligned to 64";
  let description = [{
    They take `bytes`. Besides, each of at most `tasks` threads but the first needs
    `scratch`: planning gives a launch the first one's as its last output.
    Only the ops that compute sizes from the function's extents precede this one.
  }];
  let arguments = (ins Index:$bytes, Index:$scratch, I64Attr:$tasks);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$bytes `scratch` $scratch `tasks` $tasks attr-dict `:` type($result)";
}

def Kiln_ReserveOp : Op<Kiln_Dialect, "reserve"> {
  let summary = "Heap memory for a buffer whose size no extent bounds";
  let description = [{
    Takes back a block that this op gave earlier in the call, unless one of
    `live` points into it. The call frees every block when it ends.
  }];
  let arguments = (ins Index:$bytes, Variadic<AnyMemRef>:$live);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$bytes (`live` `(` $live^ `:` type($live) `)`)? attr-dict `:` type($result)";
}
