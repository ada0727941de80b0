"""Shows how compile time grows with a program's size, for several shapes of graph."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

SMALL, LARGE, MATRIX = "tensor<3xf32>", "tensor<1000xf32>", "tensor<16x16xf32>"
ARITHMETIC = ("add", "multiply", "subtract", "maximum")


def chain(count: int, kind: str, reach: int = 3) -> Iterator[str]:
    """Each op uses the one before, and one from further back."""
    for i in range(count):
        yield f"%v{i + 1} = stablehlo.{ARITHMETIC[i % 4]} %v{i}, %v{max(0, i - reach)} : {kind}"


def gradient(count: int, kind: str) -> Iterator[str]:
    """The second half uses the first in reverse, so half of all values are live at once."""
    for i in range(count):
        other = count - i if 2 * i > count else 0
        yield f"%v{i + 1} = stablehlo.{ARITHMETIC[i % 2]} %v{i}, %v{other} : {kind}"


def layers(count: int, kind: str) -> Iterator[str]:
    for i in range(0, count, 4):
        types = f"({kind}, {kind}) -> {kind}"
        yield f"%d{i} = stablehlo.dot_general %v{i}, %v0, contracting_dims = [1] x [0] : {types}"
        yield f"%t{i} = stablehlo.transpose %d{i}, dims = [1, 0] : ({kind}) -> {kind}"
        yield f"%s{i} = stablehlo.add %t{i}, %v{i} : {kind}"
        yield f"%v{i + 4} = stablehlo.tanh %s{i} : {kind}"


def loops(count: int, kind: str) -> Iterator[str]:
    yield "%zero = stablehlo.constant dense<0> : tensor<i32>"
    yield "%step = stablehlo.constant dense<1> : tensor<i32>"
    yield "%end = stablehlo.constant dense<100> : tensor<i32>"
    for i in range(0, count, 4):
        yield f"""%i{i}, %v{i + 4} = stablehlo.while(%i = %zero, %x = %v{i}) : tensor<i32>, {kind}
          cond {{
            %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %go : tensor<i1>
          }} do {{
            %next = stablehlo.add %i, %step : tensor<i32>
            %y = stablehlo.multiply %x, %v0 : {kind}
            stablehlo.return %next, %y : tensor<i32>, {kind}
          }}"""


GRAPHS: dict[str, tuple[Callable[[int, str], Iterator[str]], str]] = {
    "small chain": (chain, SMALL),
    "large chain": (chain, LARGE),
    "small gradient": (gradient, SMALL),
    "large gradient": (gradient, LARGE),
    "layers": (layers, MATRIX),
    "small loops": (loops, SMALL),
    "large loops": (loops, LARGE),
}


def seconds_to_compile(hlorun: Path, name: str, count: int, rounds: int) -> float:
    """Of the whole command, at best."""
    make, kind = GRAPHS[name]
    lines = [f"func.func @main(%v0: {kind}) -> {kind} {{", *make(count, kind)]
    times = []
    with tempfile.NamedTemporaryFile("w") as file:
        print(*lines, f"return %v{count} : {kind}", "}", sep="\n", file=file, flush=True)
        for _ in range(rounds):
            start = time.perf_counter()
            command = [str(hlorun), "inspect", file.name, "--plan", "--engine", "native"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path, help="the hlorun command")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    counts = (10_000, 100_000)
    print(f"{'us for each op':16}" + "".join(f"{count:10,}" for count in counts))
    for name in GRAPHS:
        each = [1e6 * seconds_to_compile(args.hlorun, name, n, args.rounds) / n for n in counts]
        print(f"{name:16}" + "".join(f"{us:10.1f}" for us in each), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
