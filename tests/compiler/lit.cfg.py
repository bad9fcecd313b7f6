# ruff: noqa: F821
"""Runs each .mlir and .test file here. lit defines `config`; give it build/tests/compiler."""

import atexit
import os
import subprocess
import tempfile

import lit.formats

config.name = "kiln"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join(
    [config.kiln_programs, config.llvm_programs, os.environ["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# Tests that call `kiln` share one private server, whose cache starts empty.
cache = tempfile.TemporaryDirectory(prefix="kiln-lit-")
config.environment["KILN_CACHE_DIR"] = cache.name
shutdown = [os.path.join(config.kiln_programs, "kiln"), "shutdown"]
atexit.register(cache.cleanup)
if os.path.exists(shutdown[0]):
    atexit.register(subprocess.run, shutdown, env=config.environment, capture_output=True)
