"""Writes small modules as a front end would, and runs them."""

import json
from dataclasses import dataclass

import numpy as np

ELEMENTS = {"float32": "f32", "float16": "f16", "int8": "i8", "int32": "i32"}
MINUS_INFINITY = "0xFF800000"


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


@dataclass
class Value:
    name: str
    shape: tuple
    element: str = "f32"

    @property
    def type(self):
        return f"tensor<{''.join(f'{extent}x' for extent in self.shape)}{self.element}>"


class Module:
    """One function. An extent is a number, or "?" for that of the first argument's rows."""

    def __init__(self):
        self.lines, self.arguments, self.inputs = [], [], []

    def emit(self, text, shape=(), element="f32"):
        value = Value(f"%v{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{value.name} = {text.replace('TYPE', value.type)}")
        return value

    def argument(self, array, shape=None):
        name = f"%arg{len(self.inputs)}"
        self.inputs.append(array)
        self.arguments.append(Value(name, shape or array.shape, ELEMENTS[array.dtype.name]))
        return self.arguments[-1]

    def constant(self, array):
        text = f'arith.constant dense<"0x{array.tobytes().hex()}"> : TYPE'
        return self.emit(text, array.shape, ELEMENTS[array.dtype.name])

    def filled(self, shape, value="0.0", element="f32"):
        extents = []
        if "?" in shape:
            first = self.arguments[0]
            axis = self.emit(f"arith.constant {first.shape.index('?')} : index")
            extents = [self.emit(f"tensor.dim %arg0, {axis.name} : {first.type}").name]
        empty = self.emit(
            f"tensor.empty({', '.join(extents * shape.count('?'))}) : TYPE", shape, element
        )
        scalar = self.emit(f"arith.constant {value} : {element}")
        text = f"linalg.fill ins({scalar.name} : {element}) outs({empty.name} : TYPE) -> TYPE"
        return self.emit(text, shape, element)

    def generic(self, loops, operands, out, body):
        """Operands are (value, indices); in `body` they are %x0, %x1, ..., and it defines %y."""
        every = [*operands, out]
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({at})>" for _, at in every)
        kinds = ", ".join('"parallel"' if loop in out[1] else '"reduction"' for loop in loops)
        names = ", ".join(value.name for value, _ in operands)
        types = ", ".join(value.type for value, _ in operands)
        block = ", ".join(f"%x{i}: {value.element}" for i, (value, _) in enumerate(every))
        text = (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({names} : {types}) outs({out[0].name} : TYPE) {{ ^bb0({block}):\n{body}\n"
            f"linalg.yield %y : {out[0].element} }} -> TYPE"
        )
        return self.emit(text, out[0].shape, out[0].element)

    def contract(self, loops, left, right, out):
        """Adds the products of two operands, each first widened to the type of `out`."""
        wide = out[0].element
        cast, kind = ("extf", "f") if wide == "f32" else ("extsi", "i")
        body, factors = "", []
        for i, (value, _) in enumerate([left, right]):
            factors.append(f"%x{i}" if value.element == wide else f"%w{i}")
            if value.element != wide:
                body += f"%w{i} = arith.{cast} %x{i} : {value.element} to {wide}\n"
        body += f"%p = arith.mul{kind} {', '.join(factors)} : {wide}\n"
        return self.generic(
            loops, [left, right], out, body + f"%y = arith.add{kind} %x2, %p : {wide}"
        )

    def concat(self, parts, axis):
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        names, types = ", ".join(p.name for p in parts), ", ".join(p.type for p in parts)
        return self.emit(f"tensor.concat dim({axis}) {names} : ({types}) -> TYPE", shape)

    def pad(self, value, width, fill="0.0"):
        """Pads the last two dimensions."""
        if width == 0:
            return value
        widths = [0] * (len(value.shape) - 2) + [width] * 2
        shape = [extent + 2 * more for extent, more in zip(value.shape, widths, strict=True)]
        scalar = self.emit(f"arith.constant {fill} : f32")
        block = ", ".join(f"%i{i}: index" for i in range(len(shape)))
        text = (
            f"tensor.pad {value.name} low{widths} high{widths} {{ ^bb0({block}): "
            f"tensor.yield {scalar.name} : f32 }} : {value.type} to TYPE"
        )
        return self.emit(text, shape)

    def run(self, kiln, result, *flags):
        """Returns the result's values, and the report."""
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        lines = [f"func.func @forward({arguments}) -> {result.type} {{", *self.lines]
        kiln.write("m.mlir", "\n".join([*lines, f"return {result.name} : {result.type}", "}"]))
        inputs = []
        for i, array in enumerate(self.inputs):
            np.save(kiln.folder / f"{i}.npy", array)
            inputs += ["--input", f"{i}.npy"]
        kiln("run", "m.mlir", *inputs, "--output", "y.npy", "--threads", 3, *flags)
        kiln("compile", "m.mlir", "--report", "r.json", *flags)
        return np.load(kiln.folder / "y.npy"), json.loads(kiln.read("r.json"))


def softmax(module, scores, logarithm=False):
    """Along the last of three dimensions."""
    every, row, shape = "h, i, j", "h, i", scores.shape
    out = (module.filled(shape), every)
    peaks = (module.filled(shape[:2], MINUS_INFINITY), row)
    peak = module.generic("hij", [(scores, every)], peaks, "%y = arith.maximumf %x0, %x1 : f32")
    body = "%y = arith.subf %x0, %x1 : f32"
    lowered = module.generic("hij", [(scores, every), (peak, row)], out, body)
    powers = module.generic("hij", [(lowered, every)], out, "%y = math.exp %x0 : f32")
    totals = (module.filled(shape[:2]), row)
    total = module.generic("hij", [(powers, every)], totals, "%y = arith.addf %x0, %x1 : f32")
    if logarithm:
        body = "%l = math.log %x1 : f32\n%y = arith.subf %x0, %l : f32"
        return module.generic("hij", [(lowered, every), (total, row)], out, body)
    body = "%y = arith.divf %x0, %x1 : f32"
    return module.generic("hij", [(powers, every), (total, row)], out, body)


def families(report):
    return sorted(k["family"] for k in report["kernels"] if k["family"] != "microkernel")


def remarks(report):
    return "\n".join(remark["message"] for remark in report["remarks"])


def assert_close(found, expected, tolerance=1e-4):
    """NaN and infinity must stand just where they are expected."""
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
