from collections.abc import Callable
from typing import Any, Self

_Ports = tuple[tuple[bytes, int, tuple[int | None, ...] | None], ...]

version: str

def configure(
    ndarray: type,
    dtypes: tuple[Any, ...],
    numbers: dict[Any, int],
    error: Callable[[str, int], Exception],
    /,
) -> None: ...

class Function:
    def __new__(
        cls,
        path: bytes,
        contents: bytes,
        weights: bytes,
        allow_extra_weights: bool,
        entry: str | None,
        engine: int,
        threads: int,
        plugin: str | None,
        flush_subnormals: bool,
        dims: tuple[tuple[str, int], ...],
        /,
    ) -> Self: ...
    def __call__(self, /, *args: Any, **named: Any) -> Any: ...
    def _call_as_given(self, tensors: tuple[Any, ...], has_outputs: bool, /) -> Any: ...
    def _verify(self, folder: bytes, /) -> None: ...
    def _describe(self) -> tuple[_Ports, _Ports, tuple[int, ...]]: ...
