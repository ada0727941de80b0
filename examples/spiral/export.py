"""Trains a small classifier of points on three spiral arms, and exports it as spiral.mlir."""

from pathlib import Path

import jax
import jax.numpy as jnp

Layers = list[tuple[jax.Array, jax.Array]]
ARMS = 3
WIDTHS = [2, 16, 16, ARMS]


def sample(key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """Noisy points, each with the number of its arm."""
    arm_key, radius_key, noise_key = jax.random.split(key, 3)
    arm = jax.random.randint(arm_key, (count,), 0, ARMS)
    radius = jax.random.uniform(radius_key, (count,), minval=0.1)
    angle = 2 * jnp.pi * arm / ARMS + 5 * radius + 0.25 * jax.random.normal(noise_key, (count,))
    return radius[:, None] * jnp.stack([jnp.cos(angle), jnp.sin(angle)], axis=1), arm


def logits(layers: Layers, x: jax.Array) -> jax.Array:
    for weights, bias in layers[:-1]:
        x = jnp.tanh(x @ weights + bias)
    weights, bias = layers[-1]
    return x @ weights + bias


def loss(layers: Layers, key: jax.Array) -> jax.Array:
    points, arms = sample(key, 256)
    return -(jax.nn.log_softmax(logits(layers, points)) * jax.nn.one_hot(arms, ARMS)).sum(1).mean()


def train(key: jax.Array) -> Layers:
    def descend(layers: Layers, batch_key: jax.Array) -> tuple[Layers, None]:
        gradient = jax.grad(loss)(layers, batch_key)
        return jax.tree.map(lambda value, slope: value - 0.2 * slope, layers, gradient), None

    batches_key, *layer_keys = jax.random.split(key, len(WIDTHS))
    layers = [
        (jax.random.normal(layer_key, (m, n)) / m**0.5, jnp.zeros(n))
        for layer_key, m, n in zip(layer_keys, WIDTHS[:-1], WIDTHS[1:], strict=True)
    ]
    return jax.lax.scan(descend, layers, jax.random.split(batches_key, 5000))[0]


def main() -> None:
    layers = train(jax.random.key(0))
    points, arms = sample(jax.random.key(1), 10000)
    print(f"accuracy on new points: {(logits(layers, points).argmax(1) == arms).mean():.1%}")

    def classify(point: jax.Array) -> jax.Array:
        return jax.nn.softmax(logits(layers, point))

    # Keeps the paths of this machine out of the text.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    exported = jax.export.export(jax.jit(classify))(points[0])
    Path(__file__).with_name("spiral.mlir").write_text(exported.mlir_module())


if __name__ == "__main__":
    main()
