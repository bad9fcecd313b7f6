"""How `kiln run` reads, calls, writes and compares."""

import io

import numpy as np
import pytest
from modules import DOUBLE, identity

X = np.arange(6, dtype=np.float32).reshape(2, 3)
SEVERAL = """\
func.func @head(%x: tensor<?xi32>, %count: index) -> tensor<?xi32> {
  %y = tensor.extract_slice %x[0] [%count] [1] : tensor<?xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @swap(%cell: memref<f32>, %new: f32) -> f32 {
  %old = memref.load %cell[] : memref<f32>
  memref.store %new, %cell[] : memref<f32>
  return %old : f32
}
func.func @insist(%true: i1) {
  cf.assert %true, "it was false"
  return
}
"""


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def echo(kiln, type, content):
    kiln.write("a.mlir", identity(type))
    kiln.write("x.npy", content)
    kiln("run", "a.mlir", "--input", "x.npy", "--output", "y.npy")
    return np.load(kiln.folder / "y.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order, dtype", [("C", "<f4"), ("F", "<f4"), ("F", ">f4")])
def test_every_form_of_npy(kiln, version, order, dtype):
    x = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    np.testing.assert_array_equal(echo(kiln, "tensor<2x3x4xf32>", npy(x, version)), x)


@pytest.mark.parametrize(
    "type, array",
    [
        ("tensor<2xi1>", np.array([True, False])),
        ("tensor<2xui8>", np.array([0, 255], np.uint8)),
        ("tensor<2xindex>", np.array([-1, 2**62])),
        ("tensor<2xf16>", np.array([0.1, np.inf], np.float16)),
        ("tensor<2xbf16>", np.array([0x3F80, 0xC000], np.uint16).view("V2")),
        ("tensor<1xcomplex<f32>>", np.array([1 - 2j], np.complex64)),
        ("tensor<f64>", np.array(0.1)),
        ("tensor<?x3xf32>", X[:0]),
        ("i32", np.array(-7, np.int32)),
    ],
)
def test_types_come_back_as_numpy_wrote_them(kiln, type, array):
    result = echo(kiln, type, npy(array))
    assert (result.dtype, result.shape) == (array.dtype, array.shape)
    assert result.tobytes() == array.tobytes()


def test_integers_match_by_width(kiln):
    assert echo(kiln, "tensor<1xi8>", npy(np.array([255], np.uint8))).tolist() == [-1]


@pytest.mark.parametrize(
    "words, text",
    [
        (
            "--function head --input 3xi32=4,-5,6 --input index=2",
            "result 0: 2xi32=[4 -5]\n",
        ),
        ("--function swap --input f32=1 --input f32=2.5", "result 0: f32=1\nargument 0: f32=2.5\n"),
        ("--function head --input 9xi32=7 --input i64=3", "result 0: 3xi32=[7 7 7]\n"),
    ],
)
def test_literals_and_signatures(kiln, words, text):
    kiln.write("a.mlir", SEVERAL)
    assert kiln("run", "a.mlir", *words.split()).stdout == text


def test_random_inputs_follow_the_seed(kiln):
    kiln.write("a.mlir", DOUBLE)
    first = kiln("run", "a.mlir", "--random").stdout
    assert first == kiln("run", "a.mlir", "--input", "2x3xf32=random").stdout
    assert first != kiln("run", "a.mlir", "--random", "--seed", "1").stdout


@pytest.mark.parametrize(
    "content, message",
    [
        (npy(X.T), "expected 2x3xf32, found 3x2xf32 in 'x.npy'"),
        (npy(X.astype(float)), "expected 2x3xf32, found 2x3xf64"),
        (npy(X)[:-1], "takes 24 bytes, but it holds 23"),
        (npy(X)[:20], "ends inside its header"),
        (npy(X).replace(b"(2, 3)", b"(2, x)"), "header is malformed"),
        (npy(np.array([None])), "no counterpart"),
        (npy(np.zeros(1, "f4,f4")), "records"),
        (b"PK\3\4", ".npz"),
        (b"1,2,3\n", "not an .npy file"),
    ],
    ids=range(9),
)
def test_a_bad_input_names_its_argument(kiln, content, message):
    kiln.write("a.mlir", DOUBLE)
    kiln.write("x.npy", content)
    text = kiln("run", "a.mlir", "--input", "x.npy", code=2).stderr
    assert "argument 0 of 'forward'" in text and message in text


@pytest.mark.parametrize(
    "words, code, message",
    [
        ("", 2, "name a function with --function; the module has 'head', 'swap', 'insist'"),
        ("--function tail", 2, "there is no public function 'tail'"),
        ("--function swap", 2, "takes 2 inputs, but got 0"),
        ("--function head --random", 2, "?xi32 needs its extents"),
        ("--function head --random --input 3xi32=1,2", 2, "takes 1 value or 3, but there are 2"),
        ("--function head --random --input 1xi32=0.5", 2, "'0.5' is not a value of type i32"),
        ("--function head --random --input 99999999999999xi32=0", 2, "does not fit"),
        ("--function insist --input i1=1 --output y.npy", 2, "has 0 results, but got 1 --output"),
        ("--function insist --input i1=0", 1, "it was false"),
        ("--cpu neoverse-v1", 2, "this machine cannot run code for neoverse-v1"),
    ],
)
def test_calls_that_cannot_be_made(kiln, words, code, message):
    kiln.write("a.mlir", SEVERAL)
    assert message in kiln("run", "a.mlir", *words.split(), code=code).stderr


@pytest.mark.parametrize(
    "given, expected, flags, message",
    [
        ("1,2", "1,2.0001", "", ""),
        ("nan,inf", "nan,inf", "", ""),
        ("1,2", "1,2.1", "--rtol 0.1", ""),
        ("1,2", "1,2.1", "--atol 0.2", ""),
        ("1,2", "1,2.1", "", "1 of 2 elements differ; at [1] expected 2.1, found 2"),
        ("nan,2", "1,2", "--atol 1e9", "expected 1, found nan"),
        ("1,2", "inf,2", "", "expected inf, found 1"),
    ],
)
def test_expect(kiln, given, expected, flags, message):
    kiln.write("a.mlir", identity("tensor<2xf32>"))
    words = f"--input 2xf32={given} --expect 2xf32={expected} {flags}".split()
    assert message in kiln("run", "a.mlir", *words, code=int(bool(message))).stderr
