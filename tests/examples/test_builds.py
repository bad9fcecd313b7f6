"""The examples, built by real build systems against an installed copy of kiln."""

import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed") / "with space"
    subprocess.run(["cmake", "--install", PROGRAM.parents[1], "--prefix", prefix], check=True)
    return prefix


@pytest.fixture
def user(lone_kiln, installed):
    """Has the installed kiln on PATH, and the digits example in the current folder."""
    shutil.copytree(ROOT / "examples/digits", lone_kiln.folder, dirs_exist_ok=True)
    lone_kiln.program = installed / "bin/kiln"
    lone_kiln.environment["PATH"] = f"{installed}/bin:{lone_kiln.environment['PATH']}"
    return lone_kiln


def use_another_compiler(user, tmp_path_factory):
    """Gives the private server a worker that differs in its build ID alone."""
    worker = user.program.with_name("kiln-worker")
    notes = user.run("readelf", "--notes", worker).stdout
    build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    other = tmp_path_factory.mktemp("other") / worker.name
    other.write_bytes(worker.read_bytes().replace(build_id, build_id[::-1]))
    other.chmod(0o755)
    user("shutdown")
    user.environment["KILND_WORKER_PROGRAM"] = str(other)


def edit_module(user):
    user.write("digits.mlir", user.read("digits.mlir") + b"// Edited.\n")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_rebuilds_exactly(user, generator, tmp_path_factory):
    def compiles():
        return "Compiling MLIR" in user.run("cmake", "--build", "build").stdout

    user.run("cmake", "-S", ".", "-B", "build", "-G", generator)
    assert compiles() and not compiles()
    assert user.run("build/digits").stdout.endswith("as expected\n")
    edit_module(user)
    assert compiles() and not compiles()
    user.run("cmake", "build")
    assert not compiles()
    user.run("cmake", "build", "-DDIGITS_CPU=x86-64;haswell")
    assert compiles() and not compiles()
    user("shutdown")
    assert not compiles()
    use_another_compiler(user, tmp_path_factory)
    assert compiles() and not compiles()
    assert user.run("build/digits").stdout.endswith("as expected\n")


def test_cmake_requires_a_cpu(user):
    text = user.run("cmake", "-S", ".", "-B", "build", "-DDIGITS_CPU=", code=1).stderr
    assert "CPU is required" in text


def test_cmake_follows_the_toolchain_file(user):
    user.write(
        "arm.cmake",
        """set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR aarch64)
        set(CMAKE_C_COMPILER clang-22)
        set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
        set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)""",
    )
    configure = ["cmake", "-S", ".", "-B", "build", "--toolchain", user.folder / "arm.cmake"]
    build = ["cmake", "--build", "build", "--target", "digits-model"]
    assert "cross build" in user.run(*configure, "-DDIGITS_CPU=native", code=1).stderr
    user.run(*configure, "-DDIGITS_CPU=haswell")
    assert "haswell" in user.run(*build, code=2).stderr
    user.run(*configure, "-DDIGITS_CPU=neoverse-v1")
    user.run(*build)
    assert "AArch64" in user.run("readelf", "--file-header", "build/libdigits-model.a").stdout


def test_make_rebuilds_exactly(user, tmp_path_factory):
    def compiles(*variables):
        return "kiln compile" in user.run("make", "-j4", *variables).stdout

    assert compiles() and not compiles()
    assert user.run("./digits").stdout.endswith("as expected\n")
    edit_module(user)
    assert compiles() and not compiles()
    use_another_compiler(user, tmp_path_factory)
    assert compiles() and not compiles()
    assert compiles("KILNFLAGS=--cpu haswell")


def test_the_client_library(user):
    user.run("cmake", "-S", ROOT / "examples/client", "-B", "build", "-G", "Ninja")
    user.run("cmake", "--build", "build")
    assert "kiln_status twice(" in user.run("build/client").stdout
