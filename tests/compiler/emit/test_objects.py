"""Links objects into C programs with the system's tools, and runs them."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from network import network

NETWORK = network()
GUARDED = Path(__file__).with_name("guarded.c")
CLANG = ["clang-22", "-fuse-ld=lld-22"]
CROSS = [*CLANG, "--target=aarch64-linux-gnu", "-static"]
UNSUPPORTED_CPU = 4


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def build(kiln, tmp_path, monkeypatch):
    """Compiles the network to model.o, and returns its report."""
    monkeypatch.chdir(tmp_path)
    Path("model.mlir").write_text(NETWORK.text)

    def build(*flags, module="model.mlir"):
        kiln("compile", module, "--report", "report.json", *flags)
        return json.loads(Path("report.json").read_text())

    return build


def link(compiler=CLANG, *files):
    files = files or ["model.o"]
    output_of(*compiler, "-O2", "-I.", "-Wl,--fatal-warnings", GUARDED, *files, "-lm")


def call(*emulator, stack=32768, threads=1):
    command = [*emulator, "./a.out", str(stack), str(threads)]
    return subprocess.run(command, input=NETWORK.input.tobytes(), capture_output=True)


def check(done, expected=NETWORK.expected):
    """Checks the values of a call, and returns the stack that it touched."""
    assert done.returncode == 0, done.stderr
    values = np.frombuffer(done.stdout, np.float32, expected.size).reshape(expected.shape)
    np.testing.assert_allclose(values, expected, rtol=1e-4)
    touched, supported = done.stderr.split()[-2:]
    assert supported == b"1"
    return int(touched)


@pytest.mark.parametrize(
    ("limit", "flags"),
    [
        (1024, "--cpu native"),
        (1024, "--cpu x86-64"),
        (1024, "--cpu x86-64,haswell,znver4"),
        (2048, "--cpu native -O0"),
        (4096, "--cpu native --no-microkernels"),
        (140000, "--cpu native"),
    ],
)
def test_runs_on_a_guarded_stack_of_the_limit(build, limit, flags):
    report = build("--stack-limit", str(limit), *flags.split())
    assert f"{report['stack_bytes']} bytes" in Path("model.h").read_text()
    link()
    for threads in (1, 3):
        assert 0 < check(call(stack=limit, threads=threads)) <= report["stack_bytes"] <= limit


@pytest.mark.parametrize("cpus", ["generic", "generic,neoverse-v1"])
def test_aarch64_runs_on_a_guarded_stack(build, cpus):
    report = build("--cpu", cpus, "--stack-limit", "1024")
    link(CROSS)
    for cpu, threads in [("cortex-a53", 1), ("max", 2)]:
        done = call("qemu-aarch64", "-cpu", cpu, stack=1024, threads=threads)
        assert 0 < check(done) <= report["stack_bytes"]


def test_aarch64_shared_object_loads(build):
    build("--cpu", "generic,neoverse-n1", "--emit", "so")
    link([*CROSS[:-1], "-Wl,-z,now"], "./model.so")
    check(call("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"))


@pytest.mark.parametrize(
    "compiler", ["gcc", "gcc -no-pie", "gcc -static", "gcc -fuse-ld=gold", "clang-22"]
)
def test_links_with(build, compiler):
    build()
    link(compiler.split())
    check(call())
    assert re.search(r"GNU_STACK.* RW ", output_of("readelf", "-lW", "a.out"))


def test_links_into_a_shared_library(build):
    build("--cpu", "x86-64,haswell")
    output_of("gcc", "-shared", "-Wl,-z,text", "model.o", "-lm", "-o", "libmodel.so")
    link(["gcc", "-Wl,-z,now"], "./libmodel.so")
    check(call())


def test_several_objects_link_into_one_program(build):
    Path("other.mlir").write_text(network(seed=1).text)
    build(module="other.mlir")
    report = build()
    link(CLANG, "other.o", "model.o")
    check(call())
    defined = output_of("nm", "-gj", "--defined-only", "model.o").split()
    assert all(symbol.startswith("model_") for symbol in defined)
    assert output_of("nm", "-uj", "model.o").split() == report["outside_calls"]
    symbols = output_of("nm", "-j", "model.o").split()
    assert report["kernels"] and all(kernel["symbol"] in symbols for kernel in report["kernels"])


def test_picks_the_last_variant_that_the_cpu_runs(build):
    build("--cpu", "x86-64-v2,haswell,znver4")
    link()
    # The third has the instructions, but its system would not save their registers.
    choices = {"Nehalem": "x86-64-v2", "Haswell": "haswell", "Haswell,-xsave": "x86-64-v2"}
    for emulated, chosen in choices.items():
        check(call("qemu-x86_64", "-cpu", emulated, "-d", "in_asm", "-D", "log"))
        assert set(re.findall(r"IN: model_forward\.(.+)", Path("log").read_text())) == {chosen}

    refused = call("qemu-x86_64", "-cpu", "core2duo")
    assert refused.returncode == UNSUPPORTED_CPU
    assert refused.stderr.split()[-1] == b"0"


def test_variants_share_weights_of_one_layout(build):
    alone = build("--cpu", "haswell")["data_bytes"]
    assert build("--cpu", "haswell,skylake")["data_bytes"] == alone


def test_the_baseline_needs_nothing_newer(build):
    build("--cpu", "x86-64")
    link()
    check(call("qemu-x86_64", "-cpu", "Opteron_G1"))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--stack-limit", r"model.mlir:\d+.*error: \w+ '.+' needs (\d+) bytes of stack"),
        ("--code-size-limit", r"error: the code takes (\d+) bytes(?s:.*)note: kernel '.+' takes"),
    ],
)
def test_a_refusal_names_a_limit_that_works(build, kiln, flag, message):
    refusal = kiln("compile", "model.mlir", flag, "64", code=1).stderr
    assert not Path("model.o").exists()
    needed = int(re.search(message, refusal).group(1))
    kiln("compile", "model.mlir", flag, str(needed - 1), code=1)
    report = build(flag, str(needed))
    link()
    touched = check(call())
    text_bytes = int(re.search(r"\.text +(\d+)", output_of("size", "-A", "model.o")).group(1))
    assert report["code_bytes"] == text_bytes
    assert (touched if flag == "--stack-limit" else text_bytes) <= needed


def test_equal_layers_share_their_code(build):
    Path("deep.mlir").write_text(network(layers=12).text)
    assert build(module="deep.mlir")["code_bytes"] < 1.2 * build()["code_bytes"]


def test_new_weights_reuse_every_kernel_and_change_no_byte(build, kiln):
    build()
    retrained = network(seed=2)
    Path("model.mlir").write_text(retrained.text)
    times = kiln("compile", "model.mlir", "--time-report").stderr
    assert re.search(r"miss, 0 kernels compiled and [1-9]", times)
    reused = Path("model.o").read_bytes(), Path("model.h").read_bytes()
    build("--no-cache")
    assert reused == (Path("model.o").read_bytes(), Path("model.h").read_bytes())


@pytest.mark.parametrize("cpus", ["haswell", "x86-64,haswell", "neoverse-n1"])
def test_listings_are_valid_input_for_llvm(build, cpus):
    report = build("--cpu", cpus)
    target = f"--target={report['targets'][0]['triple']}"
    for kind, name in [("asm", "model.s"), ("llvm", "model.ll")]:
        build("--cpu", cpus, "--emit", kind, "-o", name)
        output_of("clang-22", target, "-c", name, "-o", "listed.o")
        assert "model_forward" in output_of("nm", "-gj", "--defined-only", "listed.o").split()
        assert all(kernel["symbol"] in Path(name).read_text() for kernel in report["kernels"])


@pytest.mark.parametrize(
    ("flags", "present", "absent"),
    [
        ("--stop-after import", "linalg.", "kiln.launch"),
        ("--stop-after graph", "kiln.launch", "linalg.matmul"),
        ("--stop-after host", "memref<", "tensor<"),
        ("--emit mlir", "// kernel ", "tensor.empty"),
    ],
)
def test_prints_the_ir_of_each_phase(build, kiln, flags, present, absent):
    text = kiln("compile", "model.mlir", *flags.split(), "-o", "-").stdout
    assert present in text and absent not in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cpu haswel", "unknown CPU 'haswel'(?s:.*)nearest are 'haswell'"),
        ("--cpu haswell --features +avx3", "unknown feature 'avx3'(?s:.*)'avx2'"),
        ("--cpu generic --features +avx2", "unknown feature 'avx2'"),
        ("--cpu haswell --features=-sse2", "remove 'sse2', which the C ABI needs"),
        ("--cpu haswell --features +retpoline", "'retpoline' is not supported"),
        ("--cpu haswell,neoverse-n1", "of different architectures"),
        ("--cpu haswell --triple aarch64-linux-gnu", "does not belong to triple"),
        ("--cpu haswell --triple x86_64-pc-windows-msvc", "unsupported triple"),
    ],
)
def test_refuses_a_bad_target(build, kiln, flags, message):
    assert re.search(message, kiln("compile", "model.mlir", *flags.split(), code=2).stderr)
