"""Offers hlorun to JAX, which finds this module through the entry point `jax_plugins`."""

from pathlib import Path

LIBRARY = Path(__file__).with_name("libhlorun_pjrt.so")


def initialize() -> None:
    """JAX starts every plugin that is registered, so this waits until JAX_PLATFORMS names it."""
    import jax
    from jax._src import xla_bridge

    chosen = (jax.config.values["jax_platforms"] or "").split(",")
    if "hlorun" in chosen and "hlorun" not in xla_bridge._backend_factories:
        xla_bridge.register_plugin("hlorun", library_path=str(LIBRARY))
