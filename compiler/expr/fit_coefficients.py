"""Prints Coefficients.h. Needs numpy and mpmath, and is no part of the build.

python3 fit_coefficients.py | clang-format-22 > Coefficients.h
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped,import-not-found,unused-ignore]
import numpy as np

Real = Any
SINGLE, DOUBLE = 24, 53


@dataclass
class Fit:
    """Asks for the coefficients `c` that give `form(c, x)` the least greatest relative error."""

    name: str
    comment: str
    precision: int
    count: int
    interval: tuple[float, float]
    target: Callable[[Real], Real]
    # A numerator and a denominator, each affine in c.
    form: Callable[[list[Real], Real], tuple[Real, Real]]


def poly(c: list[Real], x: Real) -> Real:
    return mp.polyval(c[::-1], x)


def rounded(x: Real, precision: int) -> Real:
    with mp.workprec(precision):
        return +mp.mpf(x)


def minimax(matrix: Any, goal: Any) -> Any:
    """Lawson's algorithm: least squares, with weights that grow where the error is large."""
    norms = abs(matrix).max(axis=0)
    weights = np.ones(len(goal))
    for _ in range(100):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(matrix / norms * root[:, None], goal * root, rcond=1e-15)[0]
        weights *= abs(matrix / norms @ solution - goal)
        weights = weights / weights.sum() + 1e-12
    return solution / norms


def solve(fit: Fit) -> tuple[list[Real], float]:
    """Rounds one coefficient at a time, so that the later ones make up for it."""
    low, high = fit.interval
    nodes = (1 - np.cos((np.arange(200) + 0.5) * np.pi / 200)) / 2
    points = [(mp.mpf(x), fit.target(mp.mpf(x))) for x in low + (high - low) * nodes]

    def evaluate(c: list[Real]) -> tuple[Any, Any]:
        ratios = [(*fit.form(c, x), y) for x, y in points]
        return np.array([n / y - d for n, d, y in ratios]), np.array([d for _, d, _ in ratios])

    c = [mp.mpf(0)] * fit.count
    origin = evaluate(c)[0]
    slopes = np.array([evaluate(list(unit))[0] - origin for unit in np.eye(fit.count)], float).T
    for first in [0] * 5 + list(range(fit.count)):
        residual, scale = (np.array(values, float) for values in evaluate(c))
        step = minimax(slopes[:, first:] / abs(scale[:, None]), -residual / abs(scale))
        c[first:] = [old + change for old, change in zip(c[first:], step, strict=True)]
        c[first] = rounded(c[first], fit.precision)
    residual, scale = evaluate(c)
    return c, float(max(abs(residual / scale)))


def erf_form(c: list[Real], x: Real) -> tuple[Real, Real]:
    z = x * x
    p = poly([1, *c[:4]], z)
    line = rounded(mp.sqrt(mp.pi) / 2, SINGLE) + rounded(0.21, SINGLE) * z
    return x * p, p * line + z * poly(c[4:], z)


def fits_for(suffix: str, precision: int, exp_count: int, coth_count: int) -> list[Fit]:
    return [
        Fit(
            f"kExp{suffix}",
            "exp(x) = 1 + x + x^2 c(x)",
            precision,
            exp_count,
            (-0.3467, 0.3467),
            mp.expm1,
            lambda c, x: (poly([0, 1, *c], x), 1),
        ),
        Fit(
            f"kCoth{suffix}",
            "x coth(x) = 1 + x^2 c(x^2)",
            precision,
            coth_count,
            (0, 0.1734),
            lambda x: x * mp.coth(x),
            lambda c, x: (poly([1, *c], x * x), 1),
        ),
    ]


FITS = [
    *fits_for("F32", SINGLE, exp_count=5, coth_count=2),
    *fits_for("F64", DOUBLE, exp_count=10, coth_count=5),
    Fit(
        "kLogF32",
        "log(1 + x) = x + x^2 c(x)",
        SINGLE,
        8,
        (-0.293, 0.4143),
        mp.log1p,
        lambda c, x: (poly([0, 1, *c], x), 1),
    ),
    Fit(
        "kAtanhF64",
        "2 atanh(x) = 2x + x^3 c(x^2)",
        DOUBLE,
        7,
        (0, 0.1716),
        lambda x: 2 * mp.atanh(x),
        lambda c, x: (x * poly([2, *c], x * x), 1),
    ),
    Fit(
        "kErf",
        "erf(x) = x p / (p (sqrt(pi) / 2 + 0.21 z) + z c[4:](z)), where z = x^2 and "
        "p = 1 + z c[:4](z)",
        SINGLE,
        10,
        (0, 3.92),
        mp.erf,
        erf_form,
    ),
    Fit(
        "kErfc",
        "erfc(x) exp(x^2) = (1 + x c[:4](x)) / (1 + x c[4:](x))",
        DOUBLE,
        9,
        (0, 10.1),
        lambda x: mp.erfc(x) * mp.exp(x * x),
        lambda c, x: (poly([1, *c[:4]], x), poly([1, *c[4:]], x)),
    ),
    Fit(
        "kSinPi",
        "sin(pi x) = x c(x^2)",
        DOUBLE,
        5,
        (0, 0.54),
        mp.sinpi,
        lambda c, x: (x * poly(c, x * x), 1),
    ),
    Fit(
        "kAtan",
        "atan(x) = x + x^3 c(x^2)",
        SINGLE,
        8,
        (0, 1),
        mp.atan,
        lambda c, x: (x * poly([1, *c], x * x), 1),
    ),
]


def inverse_pi_window(exponent: int) -> str:
    rest = 1 / mp.pi
    period = mp.ldexp(1, 24 - exponent)
    rest -= mp.nint(rest / period) * period
    pieces = []
    for precision in (29, 29, DOUBLE):
        pieces.append(mp.fadd(rest, 0, prec=precision, rounding="d"))
        rest -= pieces[-1]
    return f"{{0x1p{exponent}, {braced(pieces)}}}"


def braced(values: list[Real]) -> str:
    return "{" + ", ".join(repr(float(value)) for value in values) + "}"


def main() -> None:
    mp.mp.prec = 256
    print("// Written by fit_coefficients.py. c(x) is c[0] + c[1] x + c[2] x^2 + ...\n")
    print("#ifndef KILN_COMPILER_EXPR_COEFFICIENTS_H\n#define KILN_COMPILER_EXPR_COEFFICIENTS_H\n")
    print("namespace kiln::coefficients {\n")
    for fit in FITS:
        c, error = solve(fit)
        print(f"/// {fit.comment}\n/// on {list(fit.interval)}, to a relative {error:.1e}.")
        print(f"constexpr double {fit.name}[] = {braced(c)};\n")
    print(
        "/// The bits of 1 / pi that matter to an F32 of at least `from`: higher ones would add"
        " an even integer to the product. The first two pieces have 29 bits, so that their"
        " products with an F32 are exact in F64."
    )
    print("struct InversePiWindow { double from; double pieces[3]; };")
    windows = ", ".join(inverse_pi_window(exponent) for exponent in (0, 50, 76, 102))
    print(f"constexpr InversePiWindow kInversePi[] = {{{windows}}};\n")
    print("} // namespace kiln::coefficients\n\n#endif // KILN_COMPILER_EXPR_COEFFICIENTS_H")


if __name__ == "__main__":
    main()
