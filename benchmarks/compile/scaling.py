"""Compiles programs at two sizes, ten times apart, and prints a Markdown table."""

import argparse
import os
from collections.abc import Callable, Iterator

from measure import fastest, server
from memory import peak_during

MATRIX = "tensor<64x64xf32>"


def start(arguments: str, result: str, name: str = "forward") -> str:
    return f"func.func @{name}({arguments}) -> {result} {{\n%e = tensor.empty() : {result}"


def elementwise(op: str, result: str, left: str, right: str, type: str = MATRIX) -> str:
    return (
        f"{result} = linalg.{op} ins({left}, {right} : {type}, {type}) outs(%e : {type}) -> {type}"
    )


def chain(count: int) -> Iterator[str]:
    yield start(f"%x0: {MATRIX}, %y: {MATRIX}", MATRIX)
    for i in range(count):
        op = ["add", "mul", "sub", "max"][(i * i).bit_count() % 4]
        yield elementwise(op, f"%x{i + 1}", f"%x{i}", "%y")
    yield f"return %x{count} : {MATRIX}\n}}"


def concat(count: int) -> Iterator[str]:
    whole, part = f"tensor<{count}x64xf32>", "tensor<1x64xf32>"
    yield start(f"%x: {whole}", whole)
    for i in range(count):
        row = i * 7 % count
        yield f"%s{i} = tensor.extract_slice %x[{row}, 0] [1, 64] [1, 1] : {whole} to {part}"
    parts, types = ", ".join(f"%s{i}" for i in range(count)), ", ".join([part] * count)
    yield f"%y = tensor.concat dim(0) {parts} : ({types}) -> {whole}\nreturn %y : {whole}\n}}"


def functions(count: int) -> Iterator[str]:
    """No two are equal, so each has a kernel of its own."""
    for i in range(count):
        type = f"tensor<{i + 100}xf32>"
        yield start(f"%x: {type}", type, f"f{i}")
        yield elementwise("mul", "%y", "%x", "%x", type)
        yield f"return %y : {type}\n}}"


def layers(count: int, width: int = 64) -> Iterator[str]:
    rows, square = f"tensor<16x{width}xf32>", f"tensor<{width}x{width}xf32>"
    yield start(f"%x0: {rows}", rows)
    yield "%zero = arith.constant 0.0 : f32"
    yield f"%z = linalg.fill ins(%zero : f32) outs(%e : {rows}) -> {rows}"
    for i in range(count):
        yield f"%w{i} = arith.constant dense_resource<w{i}> : {square}"
        yield f"%p{i} = linalg.matmul ins(%x{i}, %w{i} : {rows}, {square})"
        yield f"  outs(%z : {rows}) -> {rows}"
        yield elementwise("max", f"%x{i + 1}", f"%p{i}", "%z", rows)
    yield f"return %x{count} : {rows}\n}}\n{{-# dialect_resources: {{ builtin: {{"
    for i in range(count):
        yield f'{"," if i else ""} w{i}: "0x04000000{os.urandom(4 * width * width).hex()}"'
    yield "} } #-}"


PROGRAMS: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "ops": (chain, 1000),
    "slices": (concat, 100),
    "functions": (functions, 100),
    "layers": (layers, 100),
    "weights": (lambda mebibytes: layers(mebibytes // 16, width=2048), 48),
}


def measure(lines: Iterator[str]) -> tuple[float, int]:
    with server() as kilnd:
        module = kilnd.folder / "model.mlir"
        with module.open("w") as file:
            file.writelines(line + "\n" for line in lines)
        best = fastest(kilnd.compile(module, "--no-cache") for _ in range(3))
        return best.seconds, peak_during(lambda: kilnd.compile(module, "--no-cache")).resident


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    print("| Grows | From, to | ms | Ratio | Peak MiB | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for name in parser.parse_args().programs:
        write, size = PROGRAMS[name]
        (time, memory), (more_time, more_memory) = measure(write(size)), measure(write(10 * size))
        print(
            f"| {name} | {size}, {10 * size} "
            f"| {time * 1e3:.0f}, {more_time * 1e3:.0f} | {more_time / time:.1f} "
            f"| {memory >> 20}, {more_memory >> 20} | {more_memory / memory:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
