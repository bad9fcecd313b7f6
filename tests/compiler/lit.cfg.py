# ruff: noqa: F821
"""Runs each .mlir and .test file here. lit defines `config`; give it build/tests/compiler."""

import os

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
