"""What the host phase may not assume of sizes, divisors and alignment."""

import pytest

SIZED = """
func.func @f(%m: tensor<?xf32>, %a: index, %k: index) -> f32 {{
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %limit = arith.constant {limit} : index
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %n = tensor.dim %m, %c0 : tensor<?xf32>
  %other = memref.alloc() : memref<2000xf32>
  linalg.fill ins(%one : f32) outs(%other : memref<2000xf32>)
  %is_long = arith.cmpi sgt, %n, %c2 : index
  %x = scf.if %is_long -> f32 {{
    %s = {first} : index
    %size = {second} : index
    %buffer = memref.alloc(%size) : memref<?xf32>
    linalg.fill ins(%two : f32) outs(%buffer : memref<?xf32>)
    %v = memref.load %buffer[%k] : memref<?xf32>
    scf.yield %v : f32
  }} else {{
    scf.yield %two : f32
  }}
  %y = memref.load %other[%k] : memref<2000xf32>
  %sum = arith.addf %x, %y : f32
  return %sum : f32
}}"""


@pytest.mark.parametrize("length", [1, 9])
@pytest.mark.parametrize(
    ("limit", "first", "second"),
    [
        (2**63 - 2, "arith.minsi %a, %limit", "arith.addi %s, %c2"),
        (2**32, "arith.minui %a, %limit", "arith.muli %s, %s"),
        (2**23, "arith.minui %a, %limit", "arith.muli %s, %s"),
        (2, "arith.subi %n, %limit", "arith.divui %s, %c2"),
    ],
)
def test_a_bound_neither_wraps_nor_asks_for_all_memory(kiln, limit, first, second, length):
    kiln.write("m.mlir", SIZED.format(limit=limit, first=first, second=second))
    inputs = ["--input", f"{length}xf32=0", "--input", "i64=10", "--input", "i64=1"]
    kiln("run", "m.mlir", *inputs, "--expect", "f32=3")


@pytest.mark.parametrize("op", ["remui", "remsi", "floordivsi"])
def test_a_division_stays_in_a_loop_that_never_runs(kiln, op):
    text = f"""
    func.func @f(%a: index, %n: index, %m: memref<4xindex>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {{
        %q = arith.{op} %a, %n : index
        %buffer = memref.alloc(%n) : memref<?xindex>
        linalg.fill ins(%q : index) outs(%buffer : memref<?xindex>)
        %x = memref.load %buffer[%i] : memref<?xindex>
        %v = vector.broadcast %x : index to vector<4xindex>
        vector.store %v, %m[%c0] : memref<4xindex>, vector<4xindex>
      }}
      return
    }}"""
    kiln.write("m.mlir", text)
    done = kiln("run", "m.mlir", "--input", "i64=7", "--input", "i64=0", "--input", "4xi64=1")
    assert "[1 1 1 1]" in done.stdout


def test_no_access_counts_on_a_buffers_alignment(kiln):
    text = """
    func.func @f(%v: memref<16xf32>, %n: index) -> f32 {
      %buffer = memref.alloc() {alignment = 256} : memref<64xf32>
      %aligned = memref.assume_alignment %buffer, 256 : memref<64xf32>
      %x = vector.load %v[%n] : memref<16xf32>, vector<16xf32>
      vector.store %x, %aligned[%n] {alignment = 256} : memref<64xf32>, vector<16xf32>
      %c3 = arith.constant 3 : index
      %y = memref.load %buffer[%c3] : memref<64xf32>
      return %y : f32
    }"""
    kiln.write("m.mlir", text)
    kiln("run", "m.mlir", "--input", "16xf32=5", "--input", "i64=0", "--expect", "f32=5")
    kiln("compile", "m.mlir", "--emit", "llvm", "-o", "m.ll")
    assert b"align 256" not in kiln.read("m.ll")
