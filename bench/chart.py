"""Draws each workload's speed, and its peers', as a multiple of XLA's."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from report import Row

PEERS = {"ONNX Runtime": ("D", "#d97706"), "IREE": ("o", "#6b7280")}


def draw(rows: list[Row], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hlorun", "font.size": 9})
    figure = Figure(figsize=(7.5, 0.26 * len(rows) + 0.9), layout="constrained")
    axes = figure.subplots()
    names = [row.name for row in rows]
    excess = [row.run_ratio - 1 for row in rows]
    bars = axes.barh(names, excess, 0.65, left=1, color="#2563eb", label="hlorun")
    axes.bar_label(bars, [f"{row.run_ratio:.1f}x" for row in rows], padding=4)
    for peer, (marker, color) in PEERS.items():
        ran = [row for row in rows if peer in row.others_us]
        ratios = [row.xla_us / row.others_us[peer] for row in ran]
        axes.plot(ratios, [row.name for row in ran], marker, color=color, mec="white", label=peer)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="speed, as a multiple of XLA's", ylim=(len(rows) - 0.4, -0.6))
    axes.margins(x=0.08)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None})
