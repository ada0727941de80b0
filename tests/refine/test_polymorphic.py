"""One export with symbolic sizes gives JAX's results at several sizes, on both engines."""

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

from cases import difference, numbered

SIZES = [{"b": 1, "n": 3}, {"b": 4, "n": 6}, {"b": 7, "n": 37}]


def attention(q, k, v):
    scores = jnp.einsum("bqd,bkd->bqk", q, k) / jnp.sqrt(q.shape[-1])
    causal = jnp.tril(jnp.ones((q.shape[1],) * 2, bool))
    return jax.nn.softmax(jnp.where(causal, scores, -jnp.inf)) @ v


def convolution_gradient(x, w):
    def loss(x, w):
        y = lax.conv_general_dilated(x, w, (1, 2), [(1, 1), (1, 0)])
        return jnp.tanh(
            lax.reduce_window(y, -jnp.inf, lax.max, (1, 1, 1, 2), (1,) * 4, "SAME")
        ).sum()

    return jax.grad(loss, (0, 1))(x, w)


def recurrence(xs, w):
    def loss(w):
        last, all_ = lax.scan(lambda h, x: (jnp.tanh(h @ w + x),) * 2, jnp.zeros_like(xs[0]), xs)
        return last.sum() + all_.mean(), all_

    return jax.grad(loss, has_aux=True)(w)


def random_numbers(x):
    key, other = jax.random.split(jax.random.key(7))
    _, bits = lax.rng_bit_generator(jnp.arange(4, dtype=jnp.uint32), x.shape)
    return x + jax.random.uniform(key, x.shape), jax.random.bits(other, x.shape), bits


def arithmetic_on_sizes(x, y):
    b = x.shape[0] // 2
    halves = x.reshape(2, b, 3)
    return (
        halves[0] * halves[1] / b,
        jnp.pad(y[1::2], (b, 1)),
        jnp.concatenate([x.ravel(), y])[::-1],
    )


def data_dependent_control(x):
    start = jnp.argmax(x[:, 0])
    window = lax.dynamic_slice(x, (start, 1), (2, x.shape[1] - 1))
    shrunk = lax.while_loop(lambda y: abs(y).max() > 0.1, lambda y: y / 2, x)
    chosen = lax.cond(x.sum() > 0, jnp.sin, lambda y: y.at[start].set(0), x)
    return window, shrunk, chosen, x[jnp.argsort(x[:, 1])]


def linear_algebra(a, y):
    spd = a @ a.mT / a.shape[-1] + jnp.eye(a.shape[-1])
    return jnp.linalg.cholesky(spd), jnp.linalg.solve(spd, y), jnp.linalg.eigvalsh(spd)


def top_k(x):
    return lax.top_k(x, 2), lax.top_k(x, x.shape[1] - 1), lax.approx_max_k(x, x.shape[1] - 2)


PROGRAMS = [
    (attention, ["b, n, 4"] * 3, ["cpu"]),
    (convolution_gradient, ["b, 2, n, 5", "3, 2, 3, 3"], ["cpu"]),
    (lambda x: (jnp.cumsum(x, 1), lax.cummax(x, 0, reverse=True)), ["b, n"], ["cpu"]),
    (top_k, ["b, n"], ["cpu"]),
    (recurrence, ["n, b, 3", "3, 3"], ["cpu"]),
    (random_numbers, ["b, 2*n"], ["cpu"]),
    (arithmetic_on_sizes, ["2*b, 3", "b + n"], ["cpu"]),
    (data_dependent_control, ["n, b + 1"], ["cpu"]),
    (linear_algebra, ["b, n, n", "b, n, 2"], ["cuda", "rocm", "cpu"]),
]


def write_export(path, function, specs, platforms=("cpu",)):
    scope = export.SymbolicScope(["n >= 3"] if "n" in "".join(specs) else [])
    types = [jax.ShapeDtypeStruct(export.symbolic_shape(s, scope=scope), np.float32) for s in specs]
    path.write_text(export.export(jax.jit(function), platforms=platforms)(*types).mlir_module())
    return path


def write_inputs(folder, shapes):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape).astype(np.float32) for shape in shapes]
    for i, array in enumerate(arrays):
        np.save(folder / f"in_{i}.npy", array)
    return arrays, numbered(folder, "in")


@pytest.mark.parametrize(("function", "specs", "platforms"), PROGRAMS)
def test_sizes(hlorun, tmp_path, function, specs, platforms):
    program = write_export(tmp_path / "program.mlir", function, specs, platforms)
    reference = jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})
    for sizes in SIZES:
        arrays, files = write_inputs(tmp_path, [eval(f"({spec},)", dict(sizes)) for spec in specs])
        expected = jax.tree.leaves(reference(*arrays))
        for engine in ("native", "eval"):
            hlorun("run", program, *files, "--engine", engine, "--output", "results")
            for got, want in zip(numbered(tmp_path / "results", "out"), expected, strict=True):
                assert difference(np.load(got), np.asarray(want), 1e-4, 0) is None, (sizes, got)


@pytest.mark.parametrize("shapes", [[(5, 3), (9,)], [(4, 3), (4,)], [(0, 3), (9,)]])
def test_a_failed_assertion_has_the_message_of_jax(hlorun, tmp_path, shapes):
    scope = export.SymbolicScope(["n >= 3"])
    specs = ["2*b, 3", "b + n"]
    types = [jax.ShapeDtypeStruct(export.symbolic_shape(s, scope=scope), np.float32) for s in specs]
    exported = export.export(jax.jit(lambda x, y: x.sum() + y))(*types)
    (tmp_path / "program.mlir").write_text(exported.mlir_module())
    arrays, files = write_inputs(tmp_path, shapes)
    with pytest.raises(ValueError, match="Input shapes do not match") as raised:
        exported.call(*arrays)
    assert str(raised.value) in hlorun("run", "program.mlir", *files, status=1).stderr


def test_the_refined_text_keeps_what_xla_needs(hlorun, tmp_path):
    def function(a, y):
        return linear_algebra(a, y), top_k(a[0]), jnp.dot(a[0], y[0], precision="highest")

    program = write_export(tmp_path / "p.mlir", function, ["b, n, n", "b, n, 2"], ["cuda", "cpu"])
    text = hlorun("convert", program, "--dim", "b=2", "--dim", "n=5").stdout
    assert "HIGHEST" in text
    assert not any(word in text for word in ["?", "cusolver", "shape_assertion", "dynamic_iota"])
    arrays, _ = write_inputs(tmp_path, [(2, 5, 5), (2, 5, 2)])
    expected = jax.tree.leaves(jax.jit(function)(*arrays))
    backend = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    executable = backend.compile_and_load(text, backend.local_devices()[:1], options)
    for got, want in zip(executable.execute([*map(jax.device_put, arrays)]), expected, strict=True):
        assert difference(np.asarray(got), np.asarray(want), 1e-5, 0) is None
