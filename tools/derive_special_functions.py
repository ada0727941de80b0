"""Derives the polynomials of src/passes/decompose, and writes special_constants.h there.

Needs mpmath. Each is the Chebyshev interpolant with the fewest terms whose relative error is
below half a unit in the last place.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from mpmath import mp

Real: TypeAlias = mp.mpf

HEADER = Path(__file__).resolve().parent.parent / "src/passes/decompose/special_constants.h"
NODES = 64

mp.prec = 256
ASYMPTOTIC = mp.mpf(8)  # where the gamma and Bessel functions change to their second form
SHIFT = mp.mpf(4)  # erfc and the Bessel function are polynomials in 1 / (x + SHIFT)
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


@dataclass(frozen=True)
class Piece:
    name: str
    meaning: str
    low: Real
    high: Real
    function: Callable[[Real], Real]


def erfinv_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def scaled_erfc(v: Real) -> Real:
    x = 1 / v - SHIFT
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def lgamma_ratio(t: Real) -> Real:
    x = mp.exp(t)
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def lgamma_tail(u: Real) -> Real:
    x = 1 / mp.sqrt(u)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_ratio(t: Real) -> Real:
    return mp.digamma(mp.exp(t)) / (mp.exp(t) - DIGAMMA_ROOT)


def digamma_tail(u: Real) -> Real:
    x = 1 / mp.sqrt(u)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / u


def cotangent_ratio(u: Real) -> Real:
    angle = mp.pi * mp.sqrt(u)
    return angle * mp.cot(angle) / (0.25 - u)


def bessel_ratio(v: Real) -> Real:
    x = 1 / v - SHIFT
    return mp.besseli(1, x) * mp.exp(-x) / (x * v * mp.sqrt(v))


def pieces(bits: int) -> list[Piece]:
    last_root = mp.sqrt((bits - 1) * mp.log(2))  # of -log(1 - x^2), at the last x below 1
    underflow = 11 if bits <= 24 else 28  # of erfc
    logs = (-mp.log(2), mp.log(ASYMPTOTIC))
    tail = (mp.zero, 1 / ASYMPTOTIC**2)
    half_turn = (mp.zero, mp.mpf(0.25))
    bessel_split = 1 / (ASYMPTOTIC + SHIFT)
    return [
        Piece("erfinv_center", "erfinv(x) / x, in w = -log(1 - x^2) up to 5", 0, 5, erfinv_ratio),
        Piece(
            "erfinv_edge",
            "the same, in sqrt(w) up to 4",
            mp.sqrt(5),
            mp.mpf(4),
            lambda s: erfinv_ratio(s * s),
        ),
        Piece(
            "erfinv_far",
            "the same from 4 on, which no f32 reaches",
            mp.mpf(4),
            last_root,
            lambda s: erfinv_ratio(s * s),
        ),
        Piece(
            "erfc",
            "erfc(x) exp(x^2) (1 + 2 x), in 1 / (x + 4)",
            1 / (underflow + SHIFT),
            1 / SHIFT,
            scaled_erfc,
        ),
        Piece(
            "lgamma",
            "lgamma(x) / ((x - 1) (x - 2)), in log(x) for x from 1/2 to 8",
            *logs,
            lgamma_ratio,
        ),
        Piece("lgamma_tail", "x (lgamma(x) - Stirling's terms), in 1 / x^2", *tail, lgamma_tail),
        Piece(
            "digamma",
            "digamma(x) / (x - its root), in log(x) for x from 1/2 to 8",
            *logs,
            digamma_ratio,
        ),
        Piece(
            "digamma_tail", "x^2 (log(x) - 1 / (2 x) - digamma(x)), in 1 / x^2", *tail, digamma_tail
        ),
        Piece(
            "sinc",
            "sin(pi r) / (pi r), in r^2 up to 1/4",
            *half_turn,
            lambda u: mp.sincpi(mp.sqrt(u)),
        ),
        Piece("cotangent", "pi r cot(pi r) / (1/4 - r^2), in r^2", *half_turn, cotangent_ratio),
        Piece(
            "bessel",
            "i1e(x) / (x v^1.5), in v = 1 / (x + 4) for x up to 8",
            bessel_split,
            1 / SHIFT,
            bessel_ratio,
        ),
        Piece("bessel_tail", "the same from 8 on", mp.zero, bessel_split, bessel_ratio),
    ]


def chebyshev_series(piece: Piece, bits: int) -> list[Real]:
    middle, radius = (piece.high + piece.low) / mp.mpf(2), (piece.high - piece.low) / mp.mpf(2)
    angles = [mp.pi * (i + 0.5) / NODES for i in range(NODES)]
    values = [piece.function(middle + radius * mp.cos(angle)) for angle in angles]
    series = [
        mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES
        for k in range(NODES)
    ]
    allowed = mp.ldexp(min(abs(value) for value in values), -bits)
    count = next(k for k in range(1, NODES) if mp.fsum(series[k:], absolute=True) < allowed)
    return series[:count]


def derive(piece: Piece, bits: int) -> tuple[Real, list[Real]]:
    """Gives a center that the format holds exactly, and the coefficients around it."""
    series = chebyshev_series(piece, bits)
    middle, radius = (piece.high + piece.low) / mp.mpf(2), (piece.high - piece.low) / mp.mpf(2)
    center = mp.fadd(middle, 0, prec=8)
    offsets = [radius * mp.cos(mp.pi * (i + 0.5) / len(series)) for i in range(len(series))]
    values = [mp.fsum(c * mp.chebyt(k, x / radius) for k, c in enumerate(series)) for x in offsets]
    rows = [[(middle + x - center) ** k for k in range(len(series))] for x in offsets]
    return center, list(mp.lu_solve(rows, values))


def literal(value: Real, bits: int) -> str:
    significand, exponent = float(mp.fadd(value, 0, prec=bits)).hex().split("p")
    return f"{significand.rstrip('0')}p{exponent}"


def definition(name: str, bits: int) -> str:
    lines = [f"static const special_constants SPECIAL_{name} = {{"]
    for piece in pieces(bits):
        if piece.high <= piece.low:
            continue
        center, coefficients = derive(piece, bits)
        items = ", ".join(literal(c, bits) for c in coefficients)
        row = f".{piece.name} = {{{literal(center, bits)}, {len(coefficients)}, "
        row += f"(const double[]){{{items}}}}},"
        lines += textwrap.wrap(row, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
    root = mp.fadd(DIGAMMA_ROOT, 0, prec=bits)
    rest = literal(DIGAMMA_ROOT - root, bits)
    return "\n".join([*lines, f"    .digamma_root = {{{literal(root, bits)}, {rest}}},", "};"])


def declarations() -> str:
    return "\n".join(
        f"  polynomial {piece.name + ';':15} // {piece.meaning}" for piece in pieces(53)
    )


TEMPLATE = """\
// Written by tools/derive_special_functions.py: change that, not this file.
#ifndef HLORUN_PASSES_DECOMPOSE_SPECIAL_CONSTANTS_H
#define HLORUN_PASSES_DECOMPOSE_SPECIAL_CONSTANTS_H

// In powers of its variable less `center`, from the constant term up.
typedef struct polynomial {
  double center;
  int count;
  const double *coefficients;
} polynomial;

// clang-format off
typedef struct special_constants {
%s
  double digamma_root[2];    // pieces that sum to it
} special_constants;

%s

%s
// clang-format on

#endif
"""

if __name__ == "__main__":
    HEADER.write_text(TEMPLATE % (declarations(), definition("F32", 24), definition("F64", 53)))
