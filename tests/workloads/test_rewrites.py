"""Programs that the optimizer reshapes: each gives XLA's results, by the plan that was meant."""

import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from cases import Case
from workloads import Draw, Workload, write_case


@pytest.fixture
def plan_of(hlorun, tmp_path):
    """Checks the results against XLA's, with the first argument bound or not. Gives the plan."""

    def run(fn, *args):
        write_case(Workload("test", fn, args), tmp_path)
        case = Case.load(tmp_path)
        for flags in ([], ["--bind", "0"]):
            hlorun("run", case.program, *case.inputs, "--output", "results", *flags)
            assert case.mismatch(tmp_path / "results") is None
        return hlorun("inspect", case.program, "--plan").stdout.split("plan:")[1]

    return run


def test_channels_stay_last_between_convolutions(plan_of):
    def fn(first, depthwise, second, bias, x):
        x = jnp.maximum(lax.conv(x, first, (1, 1), "SAME") + bias[:, None, None], 0)
        x = lax.reduce_window(x, -np.inf, lax.max, (1, 1, 3, 2), (1, 1, 2, 1), "SAME")
        y = lax.conv_general_dilated(x, depthwise, (1, 1), "SAME", feature_group_count=24)
        y = jnp.concatenate([y[:, 3:], jnp.pad(x[:, :3, 1:], [(0, 0), (0, 0), (0, 1), (0, 0)])], 1)
        shuffled = y.reshape(2, 4, 6, 6, 13).swapaxes(1, 2)[:, ::-1].reshape(y.shape)
        return lax.conv(y + shuffled, second, (1, 1), "SAME").mean((2, 3)), y.argmax(2)

    d = Draw()
    kernels = d.f32(24, 5, 3, 3), d.f32(24, 1, 3, 3), d.f32(16, 24, 1, 1)
    plan = plan_of(fn, *kernels, d.f32(24), d.f32(2, 5, 11, 13))
    assert "tensor<2x11x13x24xf32>" in plan
    assert "tensor<2x24x11x13xf32>" not in plan


@pytest.mark.parametrize(
    ("taps", "dilation", "padding"),
    [(3, 2, (2, 1)), (4, 2, (-1, 3)), (2, 3, (0, 0)), (5, 3, (6, -2))],
)
def test_a_dilated_input_is_convolved_in_phases(plan_of, taps, dilation, padding):
    def fn(kernel, x):
        return lax.conv_general_dilated(x, kernel, (1,), [padding], lhs_dilation=(dilation,))

    plan = plan_of(fn, Draw().f32(16, 6, taps), Draw().f32(2, 6, 19))
    assert plan.count("convolution") == min(taps, dilation)


def test_short_rows_run_along_the_batch(plan_of):
    def step(state, _):
        turn, point = state
        return (jnp.tanh(turn @ turn.T + jnp.outer(point, point)), turn @ point / 3), point[:2]

    def fn(shared, turns, points):
        (turns, points), seen = jax.vmap(partial(lax.scan, step, length=9))((turns, points))
        return turns, points @ shared, seen

    d = Draw()
    plan = plan_of(fn, d.f64(3, 5), d.f64(41, 3, 3, scale=0.3), d.f64(41, 3))
    assert "tensor<3x3x41xf64>" in plan


def test_fixed_windows_are_updated_in_loops(plan_of):
    def fn(x, row):
        x = x.at[1:-1, 1:-1].add(x[2:, 1:-1] * x[1:-1, :-2])
        return x.at[3].max(row).at[:, -1].set(2)

    assert "scatter" not in plan_of(fn, Draw().f32(20, 33), Draw().f32(33))


@pytest.mark.parametrize("reverse", [False, True])
def test_stacked_results_are_not_cleared_first(plan_of, reverse):
    def fn(x, rows):
        return lax.scan(lambda x, row: (x * row, x + row), x, rows, reverse=reverse)

    plan = plan_of(fn, Draw().f32(70), Draw().f32(12, 70))
    assert not re.search(r"constant -> tensor<12x70", plan)


def test_a_loop_that_writes_some_rows_keeps_the_others(plan_of):
    def fn(x):
        def write(i, rows):
            return lax.dynamic_update_slice(rows, x * i, (i, 0))

        return lax.fori_loop(0, 11, write, jnp.ones((12, 70)))

    assert "while" in plan_of(fn, Draw().f64(1, 70))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float16, jnp.bfloat16])
def test_narrow_weights_are_read_in_place(plan_of, dtype):
    weights = Draw().i32(120, 50, 90).astype(dtype)
    assert "convert" not in plan_of(lambda w, x: x @ w.astype("f4").T, weights, Draw().f32(2, 90))


def test_attention_writes_its_heads_in_place(plan_of):
    def fn(v, weights, bias):
        return jnp.tanh(jnp.einsum("hqk,khd->qhd", weights, v).reshape(21, -1) + bias)

    d = Draw()
    plan = plan_of(fn, d.f32(30, 3, 32), d.f32(3, 21, 30), d.f32(96))
    assert len(plan.split("\n\n")[0].strip().splitlines()) == 1


def test_a_running_minimum_may_start_anywhere(plan_of):
    def fn(x):
        return lax.reduce_window(x, np.float32(-1), lax.min, (300,), (1,), [(299, 0)])

    assert "scan" in plan_of(fn, Draw().f32(300))


def test_pooling_is_not_widened(plan_of):
    def fn(x):
        wide = (x ** np.float32(3)).astype("f8")
        return lax.reduce_window(wide, -np.inf, lax.max, (3, 3), (2, 2), "SAME").astype("f4")

    assert "f64" not in plan_of(fn, Draw().f32(20, 33))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("row", [(3,), (2, 2), (5,), (3, 3)])
def test_short_rows_are_taken_apart_and_put_together(plan_of, dtype, row):
    def fn(rows, planes):
        return jnp.moveaxis(rows, 0, -1) + 1, jnp.moveaxis(planes, -1, 0), rows[::-1]

    d = Draw()
    plan_of(fn, d.i32(250, 103, *row).astype(dtype), d.i32(250, *row, 103).astype(dtype))
