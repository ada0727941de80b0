"""Complex functions against NumPy in extended precision, and tensor ops against XLA."""

import numpy as np
import pytest

DTYPES = [np.complex64, np.complex128]

# Each part of these is accurate on its own.
BY_PART = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "exponential": np.exp,
    "sine": np.sin,
    "cosine": np.cos,
    "tanh": np.tanh,
    "tan": np.tan,
    "sign": lambda z: z / np.abs(z),
    "chlo.sinh": np.sinh,
    "chlo.cosh": np.cosh,
    "chlo.asin": np.arcsin,
    "chlo.acos": np.arccos,
    "chlo.atan": np.arctan,
    "chlo.asinh": np.arcsinh,
    "chlo.acosh": np.arccosh,
    "chlo.atanh": np.arctanh,
}
AS_A_WHOLE = {
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "cbrt": lambda z: z ** (np.longdouble(1) / 3),
    "logistic": lambda z: 1 / (1 + np.exp(-z)),
    "exponential_minus_one": np.expm1,
    "log_plus_one": lambda z: np.log(1 + z),
}


def random(shape, dtype, seed=0):
    re, im = np.random.default_rng(seed).normal(size=(2, *shape))
    return (re + 1j * im).astype(dtype)


def rounded(function, *inputs):
    exact = function(*(x.astype(np.clongdouble) for x in inputs))
    return exact.astype(inputs[0].dtype if np.iscomplexobj(exact) else inputs[0].real.dtype)


def grid(parts, dtype):
    pairs = np.stack(np.meshgrid(parts, parts), -1).astype(np.finfo(dtype).dtype)
    return pairs.view(dtype).ravel()


@pytest.mark.parametrize("dtype", DTYPES)
def test_functions(suite, dtype):
    scales = 10 ** np.random.default_rng(1).uniform(-4, 1.2, 300)
    on_axes = grid([-3, -1, -0.5, -0.0, 0.0, 0.5, 1, 3], dtype)  # the cuts, from both sides
    circle = np.exp(1j * np.linspace(0.1, 6, 40))
    z = np.concatenate([random([300], dtype) * scales, circle, on_axes[on_axes != 0]]).astype(dtype)
    w = random([200], dtype, seed=2)
    epsilon = float(np.finfo(dtype).eps)
    with suite:
        for name, function in BY_PART.items():
            suite.op(name, [z], rounded(function, z), tolerance=1 if dtype == np.complex64 else 8)
        for name, function in AS_A_WHOLE.items():
            suite.op(name, [w], rounded(function, w), tolerance=4 * epsilon)
        for name in ("multiply", "divide", "power"):
            exact = rounded(getattr(np, name), w, w[::-1])
            suite.op(name, [w, w[::-1]], exact, tolerance=8 * epsilon)


@pytest.mark.parametrize("dtype", DTYPES)
def test_nothing_overflows_on_the_way(suite, dtype):
    info = np.finfo(dtype)
    z = grid([-info.max, -info.tiny, info.smallest_subnormal, 1e-20, 1, info.max / 3], dtype)
    with suite:
        for name in ("abs", "sqrt", "log", "chlo.asin", "chlo.acosh", "chlo.atanh"):
            suite.op(name, [z], rounded(BY_PART[name], z), tolerance=4)
        large = np.array([3 + 4j, 3 + 4j], dtype) * np.array([info.max / 16, info.tiny], info.dtype)
        suite.op("divide", [large, large.conj()], np.full(2, -0.28 + 0.96j, dtype), tolerance=4)


@pytest.mark.parametrize("dtype", DTYPES)
def test_zeros_and_infinities(suite, dtype):
    inf = np.inf
    x = np.array([1 + 2j, 1 + 2j, complex(inf, inf), 0], dtype)
    y = np.array([0, complex(inf, inf), 1, 0], dtype)
    quotients = np.array([complex(inf, inf), 0, complex(inf, inf), complex(np.nan, np.nan)], dtype)
    with suite:
        suite.op("divide", [x, y], quotients)
        suite.op("power", [np.zeros(2, dtype), np.array([0, 2], dtype)], np.array([1, 0], dtype))
        far = np.array([complex(a, b) for a in (3, 1e23, -inf) for b in (inf, np.nan)], dtype)
        suite.op("tanh", [far], np.tanh(far), tolerance=1e-6)
        suite.op("sign", [np.zeros(1, dtype)], np.zeros(1, dtype))
        suite.op("abs", [np.array([complex(np.nan, inf)], dtype)], np.full(1, inf, x.real.dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensor_ops_match_xla(suite, dtype):
    import jax.numpy as jnp
    from jax import lax

    def function(x, i):
        def step(carry, row):
            carry = lax.cond(row[0].real > 0, lambda: carry * row / 2, lambda: carry + row.conj())
            return carry, carry[0]

        gate = x[:4, :4].reshape(2, 2, 2, 2)
        return (
            x @ x.T.conj(),
            (
                jnp.tile(x, (3, 1)) @ x[0],
                jnp.einsum("kb,bnk->bn", x[:7, :2], jnp.tile(x.T, (2, 2, 1))[..., :7]),
            ),
            jnp.einsum("abcd,xdyc->ybxa", gate, x[:6, :10].reshape(3, 2, 5, 2)),
            jnp.einsum("bij,jbk->bik", x[:6, :3].reshape(2, 3, 3), x[:3, :8].reshape(3, 2, 4)),
            lax.conv(x[None, :4], x[:6, :12].reshape(6, 4, 3), (2,), "SAME"),
            (x.sum(0), x.prod(1) / 99, x.max(1), jnp.cumsum(x, 1)),
            lax.sort((x.real.round(), x, x.imag), num_keys=2),
            (x[i], x.at[i].add(x[:3]), x.at[i, i].multiply(2j), x.at[i].set(1j)),
            jnp.pad(jnp.concatenate([x[::-2], x.T[:2, :14].repeat(2, 1)[:, :23]]), 1),
            lax.dynamic_update_slice(x, lax.dynamic_slice(x, i[:2], (3, 4)), i[1:]),
            lax.scan(step, x[0], x),
            jnp.where(x == x[2], jnp.arange(23, dtype=dtype), x.astype(np.complex64)),
        )

    with suite:
        x, i = random([14, 23], dtype), np.int32([5, 0, 13])
        suite.jax(function, x, i, tolerance=16 * float(np.finfo(dtype).eps))


def test_bitcasts_keep_the_bytes(suite):
    z = random([50], np.complex128)
    with suite:
        halves = random([50, 2], np.complex64)
        suite.op("bitcast_convert", [halves], halves.view(np.complex128)[:, 0])
        suite.op("bitcast_convert", [z], z[:, None].view(np.complex64))


def test_an_elementwise_function_is_one_pass_over_memory(hlorun, tmp_path):
    t = "tensor<64x100xcomplex<f32>>"
    (tmp_path / "p.mlir").write_text(f"""func.func @main(%x: {t}, %y: {t}) -> {t} {{
      %0 = stablehlo.multiply %x, %y : {t}
      %1 = stablehlo.exponential %0 : {t}
      return %1 : {t} }}""")
    plan = hlorun("inspect", "p.mlir", "--plan").stdout
    assert [line.split(":")[0].strip() for line in plan.splitlines() if ", line" in line] == [
        "concatenate"
    ]
