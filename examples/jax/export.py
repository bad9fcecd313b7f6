"""Writes a small JAX network as StableHLO, and prints its answer for the input of main.c."""

from pathlib import Path

import jax
import numpy as np

random = np.random.default_rng(0)
hidden = random.standard_normal((8, 32), np.float32) / 4
output = random.standard_normal((32, 3), np.float32) / 4


def network(x: jax.Array) -> jax.Array:
    return jax.nn.softmax(jax.nn.gelu(x @ hidden) @ output)


x = np.arange(8, dtype=np.float32).reshape(1, 8) / 8
Path("network.stablehlo").write_text(jax.jit(network).lower(x).as_text())
print("JAX:", *(f"{odds:.3f}" for odds in jax.jit(network)(x)[0]))
