"""Cholesky, LU and triangular solves, at the sizes where their algorithms change."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from drawing import adjoint, draw, one_op, positive_definite, tensor, type_of

# A type, then the batch dimensions and the size.
SQUARES = [
    *[(np.float32, n) for n in (1, 3, 8, 9, 33, 150)],
    *[(np.float64, n) for n in (14, 64)],
    (np.float32, 2, 3, 4),
    (np.float64, 20, 11),
    (np.float32, 3, 41),
    (np.complex64, 5),
    (np.complex64, 9, 3),
    (np.complex128, 2, 43),
]
MATRIX_LAYOUT = "dense<[0, 1]> : tensor<2xindex>"


def with_nan_outside(a, lower):
    inside = np.tri(a.shape[-1], dtype=bool)
    return np.where(inside if lower else inside.T, a, np.nan).astype(a.dtype)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("square", SQUARES, ids=str)
def test_cholesky(expect, square, lower):
    a = positive_definite(*square)
    factor = np.linalg.cholesky(a)
    text = one_op("cholesky", f"lower = {str(lower).lower()}", [a], [type_of(a)])
    expect(text, [with_nan_outside(a, lower)], factor if lower else adjoint(factor), ulps=10)


@pytest.mark.parametrize("n", [4, 40])
def test_cholesky_is_nan_where_not_positive_definite(expect, n):
    a = positive_definite(np.float32, 2, n)
    factors = np.linalg.cholesky(a)
    a[1, -1, -1], factors[1] = -1, np.nan
    expect(one_op("cholesky", "lower = true", [a], [type_of(a)]), [a], factors)


def check_solve(expect, square, columns, left, lower, unit, op):
    a = positive_definite(*square)
    a += np.eye(square[-1]) * (0.5j if a.dtype.kind == "c" else 0)
    b = draw(*square, columns)
    b = b if left else b.swapaxes(-1, -2).copy()
    t = np.tril(a, -unit) if lower else np.triu(a, unit)
    t = t + unit * np.eye(square[-1])
    t = {"NO_TRANSPOSE": t, "TRANSPOSE": t.swapaxes(-1, -2), "ADJOINT": adjoint(t)}[op]
    wanted = np.linalg.solve(t, b) if left else adjoint(np.linalg.solve(adjoint(t), adjoint(b)))
    flags = f"left_side = {left}, lower = {lower}, unit_diagonal = {unit}".lower()
    attributes = f"{flags}, transpose_a = #stablehlo<transpose {op}>"
    text = one_op("triangular_solve", attributes, [a, b], [type_of(b)])
    expect(text, [with_nan_outside(a, lower), b], wanted, ulps=20)


@pytest.mark.parametrize("square", SQUARES, ids=str)
def test_solve_sizes(expect, square):
    check_solve(expect, square, 1, True, True, False, "NO_TRANSPOSE")
    check_solve(expect, square, 21, True, False, False, "NO_TRANSPOSE")


@pytest.mark.parametrize("op", ["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
def test_solve_options(expect, op):
    for left, lower, unit in itertools.product([True, False], repeat=3):
        check_solve(expect, (np.complex64, 10), 3, left, lower, unit, op)


def lapack_lu(a):
    getrf = scipy.linalg.get_lapack_funcs("getrf", [a])
    return np.vectorize(lambda m: getrf(m)[:2], signature="(m,n)->(m,n),(k)")(a)


RECTANGLES = [(np.float64, *s) for s in [(3, 5), (5, 3), (9, 2, 7), (20, 75), (75, 40), (70, 1)]]


@pytest.mark.parametrize("shape", [(*s, s[-1]) for s in SQUARES] + RECTANGLES, ids=str)
def test_lu(like_jax, shape):
    a = draw(*shape)
    like_jax(lambda a: jax.lax.linalg.lu(a)[:2], a, wanted=lapack_lu(a), ulps=20 * shape[-1])


@pytest.mark.parametrize("n", [5, 40])
def test_info_names_the_pivot_that_failed(expect, run, n):
    a = positive_definite(np.float64, n)
    a[:, 3] = a[3] = 0
    layouts = f"operand_layouts = [{MATRIX_LAYOUT}], result_layouts = [{MATRIX_LAYOUT}"
    vector, scalar = "dense<0> : tensor<1xindex>", "dense<> : tensor<0xindex>"
    lu, pivots, info = scipy.linalg.lapack.dgetrf(a)
    assert info == 4
    attributes = f'call_target_name = "lapack_dgetrf_ffi", {layouts}, {vector}, {scalar}]'
    types = [type_of(a), tensor(np.int32, n), tensor(np.int32)]
    expect(one_op("custom_call", attributes, [a], types), [a], [lu, pivots + 1, np.int32(info)])
    attributes = f'call_target_name = "lapack_dpotrf_ffi", {layouts}, {scalar}]'
    attributes += ", mhlo.backend_config = {uplo = 76 : ui8}"
    for factor, info in run(one_op("custom_call", attributes, [a], types[::2]), a):
        assert info == scipy.linalg.lapack.dpotrf(a, lower=True)[1]
        np.testing.assert_array_equal(np.triu(factor, 1), np.triu(a, 1))


def test_empty_matrices(like_jax):
    def fn(a, b):
        return jnp.linalg.cholesky(a), jax.lax.linalg.lu(b), jnp.linalg.cholesky(b @ b.T)

    like_jax(fn, np.zeros((0, 3, 3)), np.zeros((0, 2)))


def test_small_ones_in_a_loop_stay_in_registers_and_need_no_lapack(like_jax, hlorun):
    def step(_, x):
        a = jnp.outer(x, x) + jnp.eye(4)
        return jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(a), x) + jnp.linalg.inv(a)[0]

    like_jax(lambda x: jax.lax.fori_loop(0, 20, step, x), draw(np.float64, 4))
    plan = hlorun("inspect", "program.mlir", "--plan", env={"HLORUN_LAPACK": "absent.so"}).stdout
    assert "evaluator steps: 0" in plan
    assert "call:" not in plan
