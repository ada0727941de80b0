"""Programs from Flax, Optax, NumPyro, Diffrax and MuJoCo MJX, as workloads.

    frameworks.py OUT_DIR [NAME ...]

writes case folders as workloads.py does. It needs bench/requirements-frameworks.txt. Each
workload imports its own framework, since an import takes seconds.
"""

import os
import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads import Array, Draw, Workload, write_case

# Otherwise Equinox reports errors through Python callbacks, which cannot be exported.
os.environ["EQX_ON_ERROR"] = "nan"

GROUP = "frameworks"
KEY = np.array([0, 7], np.uint32)


def _cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def _drawn_variables(d: Draw, model: Any, *args: Any) -> Any:
    """Positive noise for vectors, which may be variances, and scaled noise for the rest."""

    def draw(leaf: Any) -> Array:
        if leaf.ndim == 1:
            return np.abs(d.f32(*leaf.shape, scale=0.3)) + np.float32(0.2)
        return d.f32(*leaf.shape, scale=float(np.prod(leaf.shape[:-1])) ** -0.5)

    return jax.tree.map(draw, jax.eval_shape(model.init, KEY, *args))


def flax_transformer(d: Draw) -> Workload:
    """Loss and gradients of a two-layer language model with dropout."""
    from flax import linen as nn

    def forward(_: Any, tokens: Array) -> Array:
        x = nn.Embed(256, 64)(tokens)
        for _layer in range(2):
            x += nn.MultiHeadDotProductAttention(4)(
                nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens)
            )
            hidden = nn.gelu(nn.Dense(256)(nn.RMSNorm()(x)))
            x += nn.Dropout(0.1, deterministic=False)(nn.Dense(64)(hidden))
        return nn.Dense(256)(x)

    model = type("Model", (nn.Module,), {"__call__": nn.compact(forward)})()

    def loss(variables: Any, tokens: Array, key: Array) -> Array:
        logits = model.apply(variables, tokens[:, :-1], rngs={"dropout": key})
        return _cross_entropy(logits, tokens[:, 1:])

    def fn(variables: Any, tokens: Array, key: Array) -> Any:
        value, grads = jax.value_and_grad(loss)(variables, tokens, key)
        # As one vector, since the gradient of a key's bias is rounding noise alone.
        return value, jnp.concatenate([g.ravel() for g in jax.tree.leaves(grads)])

    tokens = d.i32(256, 8, 33)
    return Workload(GROUP, fn, (_drawn_variables(d, model, tokens), tokens, KEY))


def flax_convnet(d: Draw) -> Workload:
    """Loss, gradients and new batch statistics of a small convolutional classifier."""
    from flax import linen as nn

    def forward(_: Any, x: Array) -> Array:
        for width in (16, 32):
            x = nn.BatchNorm(use_running_average=False)(nn.Conv(width, (3, 3), use_bias=False)(x))
            x = nn.avg_pool(nn.silu(x), (2, 2), (2, 2))
        x = nn.ConvTranspose(16, (2, 2), (2, 2))(nn.GroupNorm(4)(x))
        return nn.Dense(10)(nn.tanh(x).mean((1, 2)))

    model = type("Model", (nn.Module,), {"__call__": nn.compact(forward)})()

    def loss(params: Any, stats: Any, images: Array, labels: Array) -> Any:
        variables = {"params": params, "batch_stats": stats}
        logits, updated = model.apply(variables, images, mutable="batch_stats")
        return _cross_entropy(logits, labels), updated

    images = d.f32(16, 16, 16, 3)
    variables = _drawn_variables(d, model, images)
    args = variables["params"], variables["batch_stats"], images, d.i32(10, 16)
    return Workload(GROUP, jax.value_and_grad(loss, has_aux=True), args, rtol=1e-3)


def flax_lstm(d: Draw) -> Workload:
    """Gradients through 50 steps of an LSTM."""
    from flax import linen as nn

    model = nn.RNN(nn.OptimizedLSTMCell(32))
    series = d.f32(4, 50, 8)
    fn = jax.value_and_grad(lambda variables, x: jnp.mean(model.apply(variables, x) ** 2))
    return Workload(GROUP, fn, (_drawn_variables(d, model, series), series))


def optax_adamw(d: Draw) -> Workload:
    """Twenty training steps of a small network, with clipping and a schedule."""
    import optax

    rate = optax.warmup_cosine_decay_schedule(1e-3, 1e-2, 5, 20)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate))

    def loss(params: Any, x: Array, labels: Array) -> Array:
        logits = jnp.tanh(x @ params[0]) @ params[1]
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def step(carry: Any, batch: Any) -> Any:
        params, state = carry
        value, grads = jax.value_and_grad(loss)(params, *batch)
        updates, state = optimizer.update(grads, state, params)
        return (optax.apply_updates(params, updates), state), value

    def fn(params: Any, x: Array, labels: Array) -> Any:
        (params, _), values = lax.scan(step, (params, optimizer.init(params)), (x, labels))
        return params, values

    params = d.f32(16, 32, scale=0.25), d.f32(32, 4, scale=0.2)
    return Workload(GROUP, fn, (params, d.f32(20, 32, 16), d.i32(4, 20, 32)), rtol=1e-3)


def optax_lbfgs(d: Draw) -> Workload:
    """Fifteen steps of L-BFGS, each with a line search, on Rosenbrock's function."""
    import optax

    optimizer = optax.lbfgs()

    def loss(x: Array) -> Array:
        return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    def step(carry: Any, _: None) -> Any:
        x, state = carry
        value, grad = optax.value_and_grad_from_state(loss)(x, state=state)
        updates, state = optimizer.update(grad, state, x, value=value, grad=grad, value_fn=loss)
        return (optax.apply_updates(x, updates), state), value

    def fn(x: Array) -> Any:
        (x, _), values = lax.scan(step, (x, optimizer.init(x)), length=15)
        return x, values

    return Workload(GROUP, fn, (d.f64(8, scale=0.5),), rtol=1e-7)


def _regression(x: Array, y: Array) -> None:
    import numpyro
    from numpyro import distributions as dist

    scale = numpyro.sample("scale", dist.HalfCauchy(1.0))
    weights = numpyro.sample("weights", dist.Normal(0, scale).expand([x.shape[1]]).to_event())
    noise = numpyro.sample("noise", dist.Gamma(2.0, 2.0))
    numpyro.sample("y", dist.StudentT(4.0, x @ weights, noise), obs=y)


def _regression_data(d: Draw) -> tuple[Array, Array]:
    x = d.f64(100, 5)
    return x, x @ d.f64(5) + d.f64(100, scale=0.5)


def numpyro_nuts(d: Draw) -> Workload:
    """Twenty draws of the no-U-turn sampler, adapting a dense mass matrix."""
    from numpyro.infer import NUTS

    def fn(key: Array, x: Array, y: Array) -> Any:
        kernel = NUTS(_regression, step_size=0.05, dense_mass=True, max_tree_depth=6)

        def step(state: Any, _: None) -> Any:
            state = kernel.sample(state, (x, y), {})
            return state, (state.z, state.num_steps)

        return lax.scan(step, kernel.init(key, 10, model_args=(x, y)), length=20)[1]

    return Workload(GROUP, fn, (KEY, *_regression_data(d)), rtol=1e-5)


def numpyro_svi(d: Draw) -> Workload:
    """Fifty steps of variational inference with a full-rank Gaussian."""
    from numpyro.infer import SVI, Trace_ELBO, autoguide
    from numpyro.optim import Adam

    def fn(key: Array, x: Array, y: Array) -> Any:
        guide = autoguide.AutoMultivariateNormal(_regression)
        svi = SVI(_regression, guide, Adam(0.02), Trace_ELBO(4))
        state, losses = lax.scan(lambda s, _: svi.update(s, x, y), svi.init(key, x, y), length=50)
        return svi.get_params(state), losses

    return Workload(GROUP, fn, (KEY, *_regression_data(d)), rtol=1e-7)


def numpyro_gp(d: Draw) -> Workload:
    """The log density of a Gaussian process on 100 points, and its gradient."""
    import numpyro
    from numpyro import distributions as dist
    from numpyro.infer.util import potential_energy

    names = "variance", "length", "noise"

    def model(x: Array, y: Array) -> None:
        variance, length, noise = (numpyro.sample(n, dist.LogNormal(0.0, 1.0)) for n in names)
        covariance = variance * jnp.exp(-0.5 * ((x[:, None] - x) / length) ** 2)
        covariance += noise * jnp.eye(len(x))
        numpyro.sample("y", dist.MultivariateNormal(jnp.zeros_like(x), covariance), obs=y)

    fn = jax.value_and_grad(lambda params, x, y: potential_energy(model, (x, y), {}, params))
    params = {name: d.f64(scale=0.3) for name in names}
    return Workload(GROUP, fn, (params, d.f64(100), d.f64(100)), rtol=1e-8)


def _solve_ode(field: Any, solver: Any, y0: Array, args: Any, end: float) -> Array:
    import diffrax

    solution = diffrax.diffeqsolve(
        *(diffrax.ODETerm(field), solver, 0.0, end, None, y0, args),
        saveat=diffrax.SaveAt(ts=jnp.linspace(0, end, 20)),
        stepsize_controller=diffrax.PIDController(rtol=1e-7, atol=1e-9),
        max_steps=512,
        throw=False,
    )
    return solution.ys


def diffrax_neural_ode(d: Draw) -> Workload:
    """Gradients through an adaptive solution of a neural differential equation."""
    import diffrax

    def field(_: Array, y: Array, weights: Any) -> Array:
        return jnp.tanh(y @ weights[0]) @ weights[1] - 0.1 * y

    def loss(weights: Any, y0: Array) -> Array:
        return jnp.mean(_solve_ode(field, diffrax.Tsit5(), y0, weights, 5.0) ** 2)

    weights = d.f64(4, 16, scale=0.5), d.f64(16, 4, scale=0.25)
    return Workload(GROUP, jax.value_and_grad(loss), (weights, d.f64(4)), rtol=1e-6)


def diffrax_stiff(_: Draw) -> Workload:
    """Robertson's reactions by an implicit method, which factors a Jacobian at each step."""
    import diffrax

    def field(_: Array, y: Array, k: Array) -> Array:
        slow, fast, back = k[0] * y[0], k[1] * y[1] ** 2, k[2] * y[1] * y[2]
        return jnp.stack([back - slow, slow - fast - back, fast])

    def fn(y0: Array, rates: Array) -> Array:
        return _solve_ode(field, diffrax.Kvaerno5(), y0, rates, 100.0)

    return Workload(GROUP, fn, (np.array([1.0, 0, 0]), np.array([0.04, 3e7, 1e4])), rtol=1e-6)


def _walker(solver_iterations: int) -> tuple[Any, Any]:
    """A torso on four two-jointed legs that touch the floor, and a function for one time step."""
    import mujoco
    from mujoco import mjx

    corners = list(enumerate([(0.2, 0.2), (-0.2, 0.2), (-0.2, -0.2), (0.2, -0.2)]))
    legs = "".join(
        f"""<body pos="{x} {y} 0"><joint name="hip{i}" axis="0 0 1"/>
          <geom fromto="0 0 0 {x} {y} 0"/>
          <body pos="{x} {y} 0"><joint name="knee{i}" axis="{-y} {x} 0"/>
            <geom fromto="0 0 0 {x} {y} -0.4" contype="1"/></body></body>"""
        for i, (x, y) in corners
    )
    motors = "".join(
        f'<motor joint="{j}{i}" gear="20"/>' for i in range(4) for j in ("hip", "knee")
    )
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
      <option timestep="0.005" iterations="{solver_iterations}" ls_iterations="6"/>
      <default><joint range="-40 40" damping="1" armature="0.1"/>
        <geom type="capsule" size="0.06" density="100" contype="0" conaffinity="0"/></default>
      <worldbody><geom type="plane" size="9 9 1" conaffinity="1"/>
        <body pos="0 0 0.455"><freejoint/><geom type="sphere" size="0.25"/>{legs}</body>
      </worldbody><actuator>{motors}</actuator></mujoco>""")
    device_model, rest = mjx.put_model(model), mjx.make_data(model)

    def step(state: Any, control: Array) -> Any:
        data = mjx.step(device_model, rest.replace(qpos=state[0], qvel=state[1], ctrl=control))
        return (data.qpos, data.qvel), None

    return model, step


def mjx_rollout(d: Draw) -> Workload:
    """Twenty steps of a four-legged walker, with contacts."""
    model, step = _walker(4)
    args = (model.qpos0, d.f64(model.nv, scale=0.1)), d.f64(20, model.nu, scale=0.3)
    return Workload(GROUP, lambda state, u: lax.scan(step, state, u)[0], args, rtol=1e-6)


def mjx_batch(d: Draw) -> Workload:
    """One step of 64 walkers."""
    model, step = _walker(4)
    states = np.tile(model.qpos0, (64, 1)), d.f64(64, model.nv, scale=0.1)
    return Workload(GROUP, jax.vmap(step), (states, d.f64(64, model.nu, scale=0.3)), rtol=1e-6)


def mjx_grad(d: Draw) -> Workload:
    """The gradient of a walker's final speed by its controls, over five steps."""
    model, step = _walker(1)

    def speed(controls: Array, state: Any) -> Array:
        return jnp.sum(lax.scan(step, state, controls)[0][1] ** 2)

    args = d.f64(5, model.nu, scale=0.3), (model.qpos0, d.f64(model.nv, scale=0.1))
    return Workload(GROUP, jax.value_and_grad(speed), args, rtol=1e-6)


FRAMEWORKS = {
    make.__name__: make
    for make in (
        *(flax_transformer, flax_convnet, flax_lstm, optax_adamw, optax_lbfgs),
        *(numpyro_nuts, numpyro_svi, numpyro_gp, diffrax_neural_ode, diffrax_stiff),
        *(mjx_rollout, mjx_batch, mjx_grad),
    )
}

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:] or FRAMEWORKS:
        write_case(FRAMEWORKS[name](Draw()), Path(sys.argv[1]) / name)
