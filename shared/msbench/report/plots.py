"""The geometry of the plots. Places are in per cent of a plot's width, so that its text keeps its size on a phone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from msbench.report.rendering import render

_POINTS = 120
_QUANTILE_AT_THE_EDGE = 0.002  # a lone outlier does not stretch a distribution's axis


@dataclass(frozen=True)
class Axis:
    lo: float
    hi: float

    @classmethod
    def around(cls, values: Iterable[float | None], least: float = -math.inf) -> Axis:
        known = [value for value in values if value is not None and math.isfinite(value)] or [0.0]
        spare = 0.08 * (max(known) - min(known)) or 0.05
        return cls(max(least, min(known) - spare), max(known) + spare)

    def share(self, value: float) -> float:
        return round(min(max(100 * (value - self.lo) / (self.hi - self.lo), 0), 100), 2)

    def __call__(self, value: float) -> str:
        return f"{self.share(value)}%"

    def align(self, value: float) -> str:
        """How a label at this place stays within the plot."""
        return "start" if self.share(value) < 20 else "end" if self.share(value) > 80 else "middle"

    def ticks(self, count: int, percent: bool = False) -> dict[float, str]:
        """Up to `count` round values, with their labels."""
        rough = (self.hi - self.lo) / count
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        values = [steps * step for steps in range(math.ceil(self.lo / step), math.floor(self.hi / step) + 1)]
        return {value: f"{100 * value:.6g}%" if percent else f"{value:.6g}" for value in values}


def axis_of(distributions: Iterable[Sequence[float]]) -> Axis:
    edges = [_QUANTILE_AT_THE_EDGE, 1 - _QUANTILE_AT_THE_EDGE]
    return Axis.around(float(edge) for values in distributions if len(values) for edge in np.quantile(values, edges))


def outline(values: Sequence[float], axis: Axis) -> str:
    """The points of a smoothed histogram in a box of 100 by 100, its peak near the top."""
    if not len(values):
        return ""
    own, places = np.asarray(values), np.linspace(axis.lo, axis.hi, _POINTS)
    width = max(0.9 * own.std() * len(own) ** -0.2, (axis.hi - axis.lo) / 80)  # Silverman's rule
    counts, edges = np.histogram(own, 4 * _POINTS, (axis.lo, axis.hi))
    density = np.exp(-0.5 * ((places[:, None] - (edges[1:] + edges[:-1]) / 2) / width) ** 2) @ counts
    heights = 100 - 94 * density / (density.max() or 1)
    return " ".join(["0,100", *(f"{axis.share(x)},{y:.1f}" for x, y in zip(places, heights, strict=True)), "100,100"])


def sim_line(sim: float, floor: float | None = None, p95: float | None = None, anchor: float | None = None) -> Markup:
    """One SIM on the line from a stranger to the same person, as SVG that carries its own style."""
    known = [sim, floor, p95, anchor] if floor is not None or anchor is not None else [sim, 0, 1]
    return render("sim_line.svg", axis=Axis.around(known), sim=sim, floor=floor, p95=p95, anchor=anchor)
