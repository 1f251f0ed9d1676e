"""Turns timings into a table and a chart."""

import math
import statistics
from dataclasses import dataclass
from html import escape


@dataclass
class Row:
    name: str
    floor: float
    sheaf: float
    mongod: float | None = None
    # Whether both sides go through the wire protocol or a loader, which the overall figure covers.
    is_like_for_like: bool = True

    @property
    def ratio(self) -> float:
        return (self.mongod or 0) / self.sheaf

    def line(self) -> str:
        if self.mongod is None:
            return f"| {self.name} | {duration(self.sheaf)} | | | |"
        ratio = f"{self.ratio:.1f}x" if self.ratio >= self.floor else f"**{self.ratio:.1f}x**"
        return f"| {self.name} | {duration(self.sheaf)} | {duration(self.mongod)} | {ratio} | {self.floor:g}x |"


HEADING = "| Work | Sheaf | mongod | Ratio | Floor |\n| --- | ---: | ---: | ---: | ---: |"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def overall(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.ratio for row in rows if row.is_like_for_like)


def chart(rows: list[Row]) -> str:
    """Bars on a logarithmic axis, from the line at which both are equally fast."""
    left, row_height = 330, 18

    def x_of(ratio: float) -> float:
        return left + 60 + 140 * math.log10(ratio)

    height = row_height * len(rows) + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="960" height="{height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for tick in (1, 10, 100, 1000):
        parts.append(f'<path d="M{x_of(tick):.0f} 20V{height}" stroke="#ccc"/>')
        parts.append(f'<text x="{x_of(tick):.0f}" y="14" text-anchor="middle">{tick}x</text>')
    for position, row in enumerate(sorted(rows, key=lambda row: -row.ratio)):
        y = 24 + position * row_height
        start, end = sorted((x_of(1), x_of(row.ratio)))
        colour = "#2a7f62" if row.ratio >= row.floor else "#c8553d"
        parts.append(
            f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{escape(row.name)}</text>'
        )
        parts.append(
            f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="13" fill="{colour}"/>'
        )
        parts.append(f'<text x="{end + 4:.0f}" y="{y + 11}">{row.ratio:.1f}x</text>')
    return "\n".join([*parts, "</svg>\n"])
