"""The README's picture: the sort's speed-up over CUB on users' workloads."""

import io
import json
from typing import NamedTuple

from .recordings import Rows


class Picture(NamedTuple):
    title: str
    speed_ups: dict[str, list[float]]  # of each workload's rows
    means: dict[str, float]

    def description(self) -> str:
        """All that the picture shows. It is stored in the file, since the pixels depend on matplotlib's version."""
        rounded = {name: [f"{ratio:.3f}" for ratio in ratios] for name, ratios in self.speed_ups.items()}
        return json.dumps([self.title, rounded])


def picture_of(title: str, workloads: dict[str, Rows]) -> Picture:
    ranked = sorted(workloads.items(), key=lambda workload: -workload[1].mean)
    return Picture(title, {name: rows.ratios for name, rows in ranked}, {name: rows.mean for name, rows in ranked})


def draw(picture: Picture) -> bytes:
    from matplotlib.figure import Figure  # here, because importing it is slow and a check does not draw

    figure = Figure(figsize=(8, 0.85 + 0.21 * len(picture.means)), layout="constrained")
    axes = figure.add_subplot()
    bars = axes.barh(list(picture.means), list(picture.means.values()), height=0.7, color="#8FC1E0")
    for y, (name, ratios) in enumerate(picture.speed_ups.items()):
        [dots] = axes.plot(ratios, [y] * len(ratios), "o", markersize=3, color="#00507D")
        axes.text(0.03, y, f"{picture.means[name]:.2f}\N{MULTIPLICATION SIGN}", va="center_baseline", fontsize=9)
    level = axes.axvline(1, color="black", linewidth=0.8)
    axes.legend([bars, dots, level], ["mean", "one input", "CUB"], loc="lower right", frameon=False, fontsize=9)
    axes.set_ylim(len(picture.means) - 0.5, -0.5)
    axes.set_title(picture.title, loc="left", fontsize=10, fontweight="bold")
    axes.set_xlabel("CUB's time over lockstep's, with a cold cache", fontsize=9)
    axes.tick_params(labelsize=9, left=False)
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=160, metadata={"Description": picture.description()})
    return image.getvalue()
