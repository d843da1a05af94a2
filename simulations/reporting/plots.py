"""Plots as SVG. The output is deterministic."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any
from xml.etree import ElementTree

import leather
import numpy as np
from numpy.typing import ArrayLike

from likemind.simulations.statistics import Estimate

WIDTH_PIXELS = 470
LEGEND_OVERFLOW_PIXELS = 55  # leather wraps a legend at the full width, although it indents it
HEIGHT_PIXELS = 340
# Okabe and Ito's palette for colour-blind readers, with grey in place of yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#777777", "#000000")
_INVALID_XML_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# leather computes its margins from a constant glyph width, so labels need a monospace font.
vars(leather.theme).update(
    background_color="#fff",
    title_font_family="system-ui, sans-serif",
    title_font_size=14,
    **{f"{part}_color": "#1c2430" for part in ("title", "legend", "axis_title", "label")},
    **{
        f"{part}_font_{name}": value
        for part in ("legend", "axis_title", "tick")
        for name, value in {"family": "monospace", "size": 11, "char_width": 7, "char_height": 12}.items()
    },
)


class _MarkedLine(leather.Line):  # type: ignore[misc]
    """A line with a dot at each point, so that an isolated point is visible."""

    def to_svg(self, *arguments: Any) -> Any:
        group = super().to_svg(*arguments)
        group.append(leather.Dots(self._stroke_color, radius=2.5).to_svg(*arguments))
        return group


class _IntervalBars(leather.Bars):  # type: ignore[misc]
    """Bars for rows of (value, name, low, high), with a line from low to high."""

    def to_svg(
        self, width: float, height: float, x_scale: Any, y_scale: Any, series: Any, palette: Any
    ) -> Any:
        group = super().to_svg(width, height, x_scale, y_scale, series, palette)
        for _, name, low, high in (datum.row for datum in series.data()):
            if low is not None and high is not None:
                y = y_scale.project(name, height, 0)
                x1, x2 = (x_scale.project(x, 0, width) for x in (low, high))
                ElementTree.SubElement(group, "path", d=f"M {x1:.1f} {y:.1f} H {x2:.1f}", stroke="black")
        return group


def plot_lines(
    title: str,
    x: Sequence[float] | Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    x_label: str,
    y_label: str,
) -> bytes:
    """`x` holds evenly spaced values or category names. A series with no finite value is omitted."""
    chart = leather.Chart(title)
    points = {name: [_keep_finite(value) for value in values] for name, values in series.items()}
    finite = [value for values in points.values() for value in values if value is not None]
    for (name, values), colour in zip(points.items(), cycle(COLOURS)):
        if any(value is not None for value in values):
            chart.add_series(leather.Series(list(enumerate(values)), name=name), _MarkedLine(colour))
    chart.set_x_scale(leather.Ordinal(range(len(x))))
    ticks = range(0, len(x), len(x) // 12 + 1)
    chart.add_x_axis(ticks, lambda index, *_: str(x[index]), x_label)
    chart.set_y_scale(leather.Linear(*_compute_domain(finite)))
    chart.add_y_axis(name=y_label)
    return _render_svg(chart, bool(finite))


def plot_bars(
    title: str, values: Mapping[str, float | Estimate], label: str, groups: Mapping[str, str]
) -> bytes:
    chart = leather.Chart(title)
    rows_by_group: dict[str, list[tuple[Any, ...]]] = {}
    bounds: list[float | None] = [0]
    for name, value in values.items():
        estimate = value if isinstance(value, Estimate) else Estimate(value, None, None)
        mean, low, high = map(_keep_finite, (estimate.value, estimate.low, estimate.high))
        if mean is not None:
            rows_by_group.setdefault(groups.get(name, label), []).append((mean, name, low, high))
            bounds += mean, low, high
    for (group, rows), colour in zip(rows_by_group.items(), cycle(COLOURS)):
        chart.add_series(leather.Series(rows, name=group), _IntervalBars(colour))
    chart.set_x_scale(leather.Linear(*_compute_domain([bound for bound in bounds if bound is not None])))
    chart.add_x_axis(name=label)
    chart.set_y_scale(leather.Ordinal(list(reversed(list(values)))))
    label_width = leather.theme.tick_font_char_width * max(map(len, values), default=0)
    width = max(WIDTH_PIXELS, 400 + label_width)
    return _render_svg(chart, bool(rows_by_group), width, 150 + 22 * len(values))


def plot_histogram(title: str, series: Mapping[str, ArrayLike], x_label: str, bins: int) -> bytes:
    chart = leather.Chart(title)
    arrays = {name: np.asarray(values, dtype=float) for name, values in series.items()}
    finite = {name: values[np.isfinite(values)] for name, values in arrays.items()}
    edges = np.linspace(*_compute_domain(np.concatenate(list(finite.values())).tolist()), bins + 1)
    for (name, values), colour in zip(finite.items(), cycle(COLOURS)):
        heights = [0, *np.histogram(values, edges)[0].repeat(2).tolist(), 0]
        outline = list(zip(edges.repeat(2).tolist(), heights, strict=True))
        chart.add_line(outline, name=name, stroke_color=colour)
    chart.add_x_axis(name=x_label)
    chart.add_y_axis(name="Count")
    return _render_svg(chart)


def _keep_finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _compute_domain(values: Sequence[float]) -> tuple[float, float]:
    """Return the range of `values`, extended to 0 if they are equal up to rounding errors.

    leather's search for ticks takes minutes on a range that narrow.
    """
    low, high = min(values, default=0), max(values, default=0)
    if math.isclose(low, high, rel_tol=1e-6):
        low, high = min(low, 0), max(high, 0)
    return (low, high) if low < high else (0, 1)


def _render_svg(
    chart: Any, has_data: bool = True, width: int = WIDTH_PIXELS, height: int = HEIGHT_PIXELS
) -> bytes:
    root = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=str(width + LEGEND_OVERFLOW_PIXELS),
        height=str(height),
    )
    if has_data:
        root.append(chart.to_svg_group(width, height))
    else:
        ElementTree.SubElement(root, "text", x="20", y="30").text = f"{chart._title}: no data"
    return _INVALID_XML_CHARACTERS.sub("\ufffd", ElementTree.tostring(root, encoding="unicode")).encode()
