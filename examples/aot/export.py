"""Exports a small control policy, with its weights baked in, as policy.mlir.

The weights are random: the example is about the way from JAX to firmware.
"""

from itertools import pairwise
from pathlib import Path

import jax
import jax.numpy as jnp

STATE, COMMAND = 36, 2
WIDTHS = [STATE + COMMAND, 32, 32, 1]


def main() -> None:
    keys = jax.random.split(jax.random.key(0), (len(WIDTHS) - 1, 2))
    layers = [
        (jax.random.normal(key[0], (m, n)) / m**0.5, jax.random.normal(key[1], (n,)))
        for key, (m, n) in zip(keys, pairwise(WIDTHS), strict=True)
    ]

    def policy(state: jax.Array, command: jax.Array) -> dict[str, jax.Array]:
        x = jnp.concatenate([state, command])
        for weights, bias in layers[:-1]:
            x = jax.nn.silu(x @ weights + bias)
        weights, bias = layers[-1]
        return {"torque": x @ weights + bias}

    # The inputs of main.c.
    state, command = jnp.arange(STATE) / STATE, jnp.array([0.5, -1.0])
    print(f"torque: {policy(state, command)['torque'][0]:.6f}")
    # Keeps the paths of this machine out of the text.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    exported = jax.export.export(jax.jit(policy))(state, command)
    Path(__file__).with_name("policy.mlir").write_text(exported.mlir_module())


if __name__ == "__main__":
    main()
