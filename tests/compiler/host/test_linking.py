"""Headers and objects in C programs."""

import re
from pathlib import Path

import numpy as np
import pytest

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
NAMES = ["int", "class", "main", "free", "size_t", "9", "a.b", "a_b", "a_b_workspace_bytes"]
NAMES += ["*/ #error", "end\\\\", "??/", "\\0A", "é", "__x", "kiln_status", "status_message"]


def run_c(kiln, text, *words):
    kiln.write("main.c", text)
    kiln.run("clang-22", "-fuse-ld=lld-22", *STRICT, "main.c", *words, "-lm")
    return kiln.run("./a.out").stdout


@pytest.mark.parametrize("prefix", ["", "p_"])
def test_any_name_gives_a_clean_header_and_its_own_function(kiln, prefix):
    function = 'func.func @"{}"() -> i32 {{ %n = arith.constant {} : i32 return %n : i32 }}'
    kiln.write("names.mlir", "\n".join(map(function.format, NAMES, range(99))))
    kiln("compile", "names.mlir", "--prefix", prefix)
    symbols = re.findall(r"kiln_status (\w+)\(const kiln_context", kiln.read("names.h").decode())
    calls = "".join(f'{symbol}(0, &n); printf("%d ", n);\n' for symbol in symbols)
    source = f"""#include "names.h"
        #include <stdio.h>
        int main(void) {{ int32_t n; {calls} return 0; }}
    """
    printed = run_c(kiln, source, "-std=c99", "names.o")
    assert list(map(int, printed.split())) == list(range(len(NAMES)))
    kiln.run("clang++-22", *STRICT, "-fsyntax-only", "-xc++", "main.c")


def test_calls_external_functions_and_allocates_only_without_a_workspace(kiln):
    kiln.write(
        "outer.mlir",
        """
        func.func private @cbrtf(f32) -> f32
        func.func private @total(tensor<?xf32>, i8) -> (tensor<2xf32>, i32)
        func.func private @negate(memref<2xf32, strided<[?], offset: ?>>)
        func.func @f(%x: tensor<?xf32>, %grid: memref<2x2xf32>) -> f32 {
          %c1 = arith.constant 1 : index
          %scale = arith.constant -2 : i8
          %twice = arith.addf %x, %x : tensor<?xf32>
          %pair, %count = call @total(%twice, %scale) : (tensor<?xf32>, i8) -> (tensor<2xf32>, i32)
          %column = memref.subview %grid[0, 1] [2, 1] [1, 1]
              : memref<2x2xf32> to memref<2xf32, strided<[2], offset: 1>>
          %any = memref.cast %column
              : memref<2xf32, strided<[2], offset: 1>> to memref<2xf32, strided<[?], offset: ?>>
          call @negate(%any) : (memref<2xf32, strided<[?], offset: ?>>) -> ()
          %sum = tensor.extract %pair[%c1] : tensor<2xf32>
          %root = call @cbrtf(%sum) : (f32) -> f32
          return %root : f32
        }""",
    )
    kiln("compile", "outer.mlir")
    source = r"""#include "outer.h"
        #include <stdio.h>
        static int allocations;
        void *__real_malloc(size_t);
        void *__wrap_malloc(size_t n) { return ++allocations, __real_malloc(n); }
        void total(const float *x, int64_t n, int8_t scale, float *pair, int32_t *count) {
          for (pair[1] = 0, *count = 0; *count < n; ++*count)
            pair[1] += scale * x[*count];
        }
        void negate(float *x) { x[0] = -x[0], x[1] = -x[1]; }
        int main(void) {
          static char memory[4096];
          kiln_context context = {.workspace = memory, .workspace_bytes = sizeof memory};
          float x[] = {1, 5, 10}, grid[] = {1, 2, 3, 4}, y;
          int status = outer_f(&context, x, 3, grid, &y);
          printf("%g %g %g %g %g %d ", y, grid[0], grid[1], grid[2], grid[3], allocations);
          status |= outer_f(NULL, x, 3, grid, &y);
          printf("%d", allocations);
          return status;
        }
    """
    assert run_c(kiln, source, "outer.o", "-Wl,--wrap=malloc") == "-4 1 -2 3 -4 0 1"


def test_the_documented_kv_cache(kiln):
    page = (Path(__file__).parents[3] / "docs/c-abi.md").read_text()
    module, program = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[-2:]
    kiln.write("decoder.mlir", module)
    kiln("compile", "decoder.mlir")
    rows = [np.arange(1, length + 1) for length in (1, 2, 3)]
    expected = [f"{np.average(10 * row, weights=np.exp(row)):.2f}" for row in rows]
    assert run_c(kiln, program, "decoder.o").split() == expected
    assert "It prints {}, {} and {}.".format(*expected) in page
