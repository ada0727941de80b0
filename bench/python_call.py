"""Times a call of the policy workload from Python, on hlorun's package and on JAX."""

import sys
from pathlib import Path
from statistics import median

import jax
import numpy as np

from timing import median_call_us
from workloads import WORKLOADS, Draw


def main() -> None:
    sys.path.insert(0, str(Path(sys.argv[1]) / "python"))
    import hlorun

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    work = WORKLOADS["policy"](Draw())
    ours = hlorun.load(jax.export.export(jax.jit(work.fn))(*work.args).mlir_module().encode())
    theirs = jax.jit(work.fn).lower(*work.args).compile()
    on_device = jax.device_put(work.args)
    np.testing.assert_allclose(ours(*work.args), theirs(*on_device), rtol=work.rtol)
    calls = {
        "hlorun, on NumPy arrays": lambda: ours(*work.args),
        "hlorun, on JAX arrays": lambda: ours(*on_device),
        "JAX, on its own arrays": lambda: theirs(*on_device).block_until_ready(),
    }
    rounds = [[median_call_us(call, 0.1) for call in calls.values()] for _ in range(5)]
    for name, times in zip(calls, zip(*rounds, strict=True), strict=True):
        print(f"{name:26}{median(times):7.2f} us")


if __name__ == "__main__":
    main()
