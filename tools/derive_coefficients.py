"""Derives the constants of src/cpu/kernel/math.c, and writes math_constants.h beside it.

Needs mpmath. Each approximation is the minimax one in relative error, found by Remez's exchange.
"""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

from mpmath import mp

Real: TypeAlias = mp.mpf
Function: TypeAlias = Callable[[Real], Real]

HEADER = Path(__file__).resolve().parent.parent / "src/cpu/kernel/math_constants.h"
GRID_POINTS = 600
MAX_EXCHANGES = 60

mp.prec = 256
LN2 = mp.log(2)
MARGIN = 1.005  # a reduced argument may overshoot, as its quotient is rounded


@dataclass(frozen=True)
class Problem:
    """Asks for the c that minimizes the largest |c . basis(x) - target(x)| / scale(x, c)."""

    low: Real
    high: Real
    basis: Callable[[Real], list[Real]]
    target: Function
    scale: Callable[[Real, Sequence[Real]], Real]


def chebyshev_points(problem: Problem, count: int) -> list[Real]:
    """Leaves out the ends and the middle, where several targets are 0/0."""
    width = problem.high - problem.low
    angles = (mp.pi * (i + mp.mpf(1) / 3) / count for i in range(count))
    return [problem.low + width * (1 - mp.cos(angle)) / 2 for angle in angles]


def level(problem: Problem, reference: list[Real], guess: list[Real]) -> list[Real]:
    """Gives the coefficients whose errors at the reference are equal and alternate in sign."""
    rows = [
        [*problem.basis(x), (-1) ** i * problem.scale(x, guess)] for i, x in enumerate(reference)
    ]
    return list(mp.lu_solve(rows, [problem.target(x) for x in reference]))[:-1]


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    runs = groupby(range(len(errors)), key=lambda i: bool(errors[i] > 0))
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(problem: Problem) -> tuple[list[Real], Real]:
    """Gives the coefficients and their largest error."""
    grid = chebyshev_points(problem, GRID_POINTS)
    samples = [(x, problem.basis(x), problem.target(x)) for x in grid]
    coefficients = [mp.one] * len(samples[0][1])
    reference = chebyshev_points(problem, len(coefficients) + 1)
    for _ in range(MAX_EXCHANGES):
        coefficients = level(problem, reference, coefficients)
        errors = [
            (mp.fdot(coefficients, basis) - target) / abs(problem.scale(x, coefficients))
            for x, basis, target in samples
        ]
        peaks = alternating_peaks(errors, len(reference))
        heights = [abs(errors[i]) for i in peaks]
        if max(heights) < 1.01 * min(heights):
            return coefficients, max(heights)
        reference = [grid[i] for i in peaks]
    raise ArithmeticError("the exchange does not converge")


def round_to(bits: int, x: Real) -> Real:
    with mp.workprec(bits):
        return +x


def round_jointly(problem: Problem, exact: list[Real], bits: int) -> list[Real]:
    """Rounds the weightiest coefficient first, lets the rest make up for it, and so on."""
    points = chebyshev_points(problem, 3 * len(exact))
    rows = [[b / problem.scale(x, exact) for b in problem.basis(x)] for x in points]
    result = list(exact)
    free = sorted(range(len(exact)), key=lambda j: max(abs(row[j] * exact[j]) for row in rows))
    while free:
        chosen = free.pop()
        loss = result[chosen] - round_to(bits, result[chosen])
        result[chosen] -= loss
        if free:
            others = [[row[j] for j in free] for row in rows]
            changes = mp.lu_solve(others, [row[chosen] * loss for row in rows])
            for j, change in zip(free, changes, strict=True):
                result[j] += change
    return result


def powers(x: Real, count: int) -> list[Real]:
    return [x**i for i in range(count)]


def erf_problem(numerator_terms: int, rest_terms: int, limit: float) -> Problem:
    """erf(x) = n / (n + D(x)) with n = x + x^2 N(x). The coefficients are N's, then D's."""

    def basis(x: Real) -> list[Real]:
        ratio = mp.erfc(x) / mp.erf(x)
        return [-ratio * x * x * p for p in powers(x, numerator_terms)] + powers(x, rest_terms)

    def denominator(x: Real, c: Sequence[Real]) -> Real:
        terms = [x * x * p for p in powers(x, numerator_terms)] + powers(x, rest_terms)
        return x + mp.fdot(c, terms)

    return Problem(mp.zero, mp.mpf(limit), basis, lambda x: x * mp.erfc(x) / mp.erf(x), denominator)


def polynomial_problem(
    terms: int, low: Real, high: Real, target: Function, scale: Function
) -> Problem:
    return Problem(low, high, lambda x: powers(x, terms), target, lambda x, _: scale(x))


def exp_problem(terms: int, sign: int) -> Problem:
    """exp(sign r) = 1 + r P(r)."""
    return polynomial_problem(
        terms,
        -LN2 * MARGIN,
        LN2 * MARGIN,
        lambda r: mp.expm1(sign * r) / r,
        lambda r: abs(mp.exp(sign * r) / r),
    )


def expm1_problem(terms: int) -> Problem:
    """expm1(r) = r + r^2 P(r)."""
    bound = LN2 / 2 * MARGIN
    return polynomial_problem(
        terms, -bound, bound, lambda r: (mp.expm1(r) - r) / r**2, lambda r: abs(mp.expm1(r)) / r**2
    )


def series_problem(terms: int, bound: Real, even: Function) -> Problem:
    """even(r) = even(0) + z P(z), with z = r^2."""
    at_zero = even(mp.ldexp(1, -mp.prec))
    return polynomial_problem(
        terms,
        mp.zero,
        (bound * MARGIN) ** 2,
        lambda z: (even(mp.sqrt(z)) - at_zero) / z,
        lambda z: even(mp.sqrt(z)) / z,
    )


@dataclass(frozen=True)
class Format:
    name: str
    bits: int  # of the significand
    terms: dict[str, int]  # the fewest that keep each function within 3 ULP
    erf_limit: float  # from here on, erf rounds to 1


FORMATS = [
    Format(
        "F32",
        24,
        {"exp": 7, "expm1": 5, "log": 3, "coth": 2, "sin": 3, "cos": 3, "erf": 8, "erf_rest": 6}
        | {"atan": 8},
        3.9375,
    ),
    Format(
        "F64",
        53,
        {"exp": 13, "expm1": 10, "log": 7, "coth": 5, "sin": 6, "cos": 6, "erf": 26, "erf_rest": 8}
        | {"atan": 20},
        6.0,
    ),
]


def split(value: Real, bits: int, count: int) -> list[Real]:
    """Pieces that sum to the value. All are positive, so that subtracting none keeps a -0."""
    pieces: list[Real] = []
    for _ in range(count):
        pieces.append(mp.fsub(value, mp.fsum(pieces), prec=bits, rounding="d"))
    return pieces


def fit(name: str, problem: Problem, form: Format) -> list[Real]:
    exact, error = remez(problem)
    print(f"{form.name} {name}: off by {float(error * 2**form.bits):.2f} ULP at most, unrounded")
    return round_jointly(problem, exact, form.bits)


def derive(form: Format) -> dict[str, list[Real]]:
    terms = form.terms
    log_bound = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    problems = {
        "exp": exp_problem(terms["exp"], 1),
        "exp_negated": exp_problem(terms["exp"], -1),
        "expm1": expm1_problem(terms["expm1"]),
        "log": series_problem(terms["log"], log_bound, lambda s: 2 * mp.atanh(s) / s),
        "coth": series_problem(terms["coth"], LN2 / 4, lambda r: r * mp.coth(r)),
        "sin": series_problem(terms["sin"], mp.pi / 4, mp.sinc),
        "cos": series_problem(terms["cos"], mp.pi / 4, mp.cos),
        "atan": series_problem(terms["atan"], mp.one, lambda r: mp.atan(r) / r),
        "erf": erf_problem(terms["erf"], terms["erf_rest"], form.erf_limit),
    }
    lists = {name: fit(name, problem, form) for name, problem in problems.items()}
    lists["erf"], lists["erf_rest"] = lists["erf"][: terms["erf"]], lists["erf"][terms["erf"] :]
    ln2 = round_to(form.bits, LN2)
    lists["ln2"] = [ln2, round_to(form.bits, LN2 - ln2)]
    lists["half_pi"] = split(mp.pi / 2, form.bits, 3)
    return lists


def literal(value: Real) -> str:
    significand, exponent = float(value).hex().split("p")
    return f"{significand.rstrip('0')}p{exponent}"


def definition(form: Format) -> str:
    lines = [f"static const math_constants MATH_{form.name} = {{"]
    for name, values in derive(form).items():
        items = ", ".join(literal(value) for value in values)
        row = f".{name} = {{{len(values)}, (const double[]){{{items}}}}},"
        lines += textwrap.wrap(row, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join([*lines, f"    .erf_limit = {form.erf_limit},", "};"])


TEMPLATE = """\
// Written by tools/derive_coefficients.py: change that, not this file.
#ifndef HLORUN_CPU_KERNEL_MATH_CONSTANTS_H
#define HLORUN_CPU_KERNEL_MATH_CONSTANTS_H

typedef struct math_terms {
  int count;
  const double *items;
} math_terms;

// Polynomials start with their constant term, and z is the square of r.
typedef struct math_constants {
  math_terms exp, exp_negated;  // exp(r), exp(-r) = 1 + r P(r), for |r| <= ln 2
  math_terms expm1;             // expm1(r) = r + z P(r), for |r| <= ln 2 / 2
  math_terms log;               // log((1 + r) / (1 - r)) = 2 r + r z P(z), for |r| <= 0.172
  math_terms coth;              // r coth(r) = 1 + z P(z), for |r| <= ln 2 / 4
  math_terms sin, cos;          // sin(r) = r + r z P(z), cos(r) = 1 + z P(z), for |r| <= pi / 4
  math_terms atan;              // atan(r) = r + r z P(z), for |r| <= 1
  math_terms erf, erf_rest;     // erf(r) = n / (n + rest(r)) with n = r + z P(r), up to the limit
  math_terms ln2, half_pi;      // pieces that sum to the constant
  double erf_limit;
} math_constants;

// clang-format off
%s
// clang-format on

#endif
"""

if __name__ == "__main__":
    HEADER.write_text(TEMPLATE % "\n\n".join(definition(form) for form in FORMATS))
