"""Calls compiled functions through their C ABI, with every buffer against a guard page."""

import ctypes
import json
import mmap
from pathlib import Path

import numpy as np

INPUTS = Path(__file__).parent / "Inputs"
LIBC = ctypes.CDLL(None)
DTYPES = {"f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8", "index": "i8", "complex<f32>": "c8"}
DTYPES |= {"i1": "?", "i4": "i1", "ui8": "u1"} | {f"i{8 * n}": f"i{n}" for n in (1, 2, 4, 8)}
TASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
PARALLEL_FOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, TASK, ctypes.c_void_p)


class Context(ctypes.Structure):
    _fields_ = [
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_size_t),
        ("threads", ctypes.c_int32),
        ("user", ctypes.c_void_p),
        ("parallel_for", PARALLEL_FOR),
    ]


class Failure(Exception):
    """A call returned a status. The text is its message."""


def guarded(shape, dtype):
    """An array of garbage that ends where an unreadable page starts."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    end = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    memory[:end] = 0xA5
    assert LIBC.mprotect(ctypes.c_void_p(memory.ctypes.data + end), mmap.PAGESIZE, 0) == 0
    return np.ndarray(shape, dtype, memory, end - size)


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


def by_value(number, element):
    value = np.array(number, DTYPES[element])
    value = value.view("u2") if element == "f16" else value
    return np.ctypeslib.as_ctypes_type(value.dtype)(value.item())


class Loaded:
    """A module as a shared object. `parallel_for` is a Python function, or None."""

    def __init__(self, kiln, source, *flags):
        text = source.read_text() if isinstance(source, Path) else source
        stem = f"m{len(kiln.files())}"
        kiln.write(f"{stem}.mlir", text)
        outputs = ["--emit", "so", "-o", f"{stem}.so", "--report", f"{stem}.json"]
        kiln("compile", f"{stem}.mlir", "--prefix", "m_", *outputs, *flags)
        self.library = ctypes.CDLL(str(kiln.folder / f"{stem}.so"))
        self.library.m_status_message.restype = ctypes.c_char_p
        self.report = json.loads(kiln.read(f"{stem}.json"))
        self.header = kiln.read(f"{stem}.h").decode()
        self.entries = {entry["name"]: entry for entry in self.report["entries"]}

    def check(self, status):
        if status:
            raise Failure(self.library.m_status_message(status).decode())

    def workspace_bytes(self, name, *extents, threads=1):
        function = self.library[f"m_{name}_workspace_bytes"]
        function.restype = ctypes.c_size_t
        return function(threads, *map(ctypes.c_int64, extents))

    def __call__(self, name, *values, threads=1, parallel_for=None):
        """Returns the results, or the only one. A memref is the caller's own array."""
        entry = self.entries[name]
        inputs, extents, tensors = [], [], []
        for parameter, value in zip(entry["arguments"], values, strict=True):
            if parameter["kind"] == "scalar":
                inputs.append(by_value(value, parameter["element"]))
                continue
            array = value
            if parameter["kind"] == "tensor":
                array = guarded(np.shape(value), DTYPES[parameter["element"]])
                array[...] = value
                tensors.append((array, array.tobytes()))
            own = [
                n
                for n, stated in zip(array.shape, parameter["shape"], strict=True)
                if stated is None
            ]
            inputs += [address(array), *map(ctypes.c_int64, own)]
            extents += own

        results = self.allocate_results(name, inputs)
        workspace = guarded(self.workspace_bytes(name, *extents, threads=threads), np.uint8)
        context = Context(address(workspace), workspace.size, threads)
        if parallel_for:
            context.parallel_for = PARALLEL_FOR(parallel_for)
        self.check(
            self.library[f"m_{name}"](ctypes.byref(context), *inputs, *map(address, results))
        )
        assert all(array.tobytes() == before for array, before in tensors), "an input changed"
        return results[0] if len(results) == 1 else results

    def allocate_results(self, name, inputs):
        described = self.entries[name]["results"]
        found = guarded(sum(result["shape"].count(None) for result in described), np.int64)
        if found.size:
            self.check(self.library[f"m_{name}_result_shapes"](*inputs, address(found)))
        extents = iter(found.tolist())
        return [
            guarded(
                [next(extents) if n is None else n for n in result["shape"]],
                DTYPES[result["element"]],
            )
            for result in described
        ]
