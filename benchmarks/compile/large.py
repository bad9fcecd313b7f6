"""Compiles a module whose object passes 2 GiB, links it with each linker, and checks a call.

It needs 10 GB of disk and 3 GB of memory.
"""

import os
import shutil
from pathlib import Path

from measure import run, server
from memory import peak_during

TABLES, BLOCKS, BLOCK_BYTES = 3, 768, 1 << 20
LINKERS = [("gcc", "bfd"), ("gcc", "gold"), ("clang-22", "lld")]
MAIN = """#include "model.h"
#include <stdio.h>
int main(void) {
  int64_t sum;
  return model_forward(0, %d, &sum) || printf("%%llu", (unsigned long long)sum) < 0;
}
"""


def write_module(path: Path) -> int:
    """It adds up one element of each table. Returns that sum for the last element."""
    table = f"tensor<{BLOCKS * BLOCK_BYTES // 8}xi64>"
    total = 0
    with path.open("w") as file:
        file.write("func.func @forward(%at: index) -> i64 {\n%s0 = arith.constant 0 : i64\n")
        for i in range(TABLES):
            file.write(f"%t{i} = arith.constant dense_resource<t{i}> : {table}\n")
            file.write(f"%x{i} = tensor.extract %t{i}[%at] : {table}\n")
            file.write(f"%s{i + 1} = arith.addi %s{i}, %x{i} : i64\n")
        file.write(f"return %s{TABLES} : i64\n}}\n{{-# dialect_resources: {{ builtin: {{\n")
        for i in range(TABLES):
            filler, last = os.urandom(BLOCK_BYTES), os.urandom(BLOCK_BYTES)
            file.write(f'{"," if i else ""} t{i}: "0x08000000')
            file.writelines([filler.hex()] * (BLOCKS - 1) + [last.hex(), '"\n'])
            total += int.from_bytes(last[-8:], "little")
        file.write("} } #-}\n")
    return total % 2**64


def main() -> None:
    with server() as kilnd:
        module, source, program = (kilnd.folder / name for name in ["model.mlir", "a.c", "a.out"])
        expected = write_module(module)
        source.write_text(MAIN % (BLOCKS * BLOCK_BYTES // 8 - 1))
        peak = peak_during(lambda: kilnd.compile(module, "--no-cache"))
        cold = kilnd.compile(module, "--no-cache")
        built = module.with_suffix(".o")
        linked = []
        for compiler, linker in LINKERS:
            if shutil.which(compiler):
                run([compiler, f"-fuse-ld={linker}", source, built, "-lm", "-o", program])
                if int(run([program]).output) != expected:
                    raise SystemExit(f"the program that {linker} linked gave a wrong sum")
                linked.append(linker)
        print(
            f"A module of {module.stat().st_size >> 20} MiB gives an object of "
            f"{built.stat().st_size >> 20} MiB in {cold.seconds:.1f} s, with a peak of "
            f"{peak.resident >> 20} MiB. It links and runs with {', '.join(linked)}."
        )


if __name__ == "__main__":
    main()
