"""Draws the results that `training.py --json` wrote, as ratios to each case's fastest peer."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("output", type=Path, help="an SVG or PNG file")
    arguments = parser.parse_args()
    ratios = {}
    for case, by_library in json.loads(arguments.results.read_text()).items():
        own = by_library.pop("hedgerow")["seconds"]
        peer = min(by_library, key=lambda library: by_library[library]["seconds"])
        ratios[f"{case} ({peer})"] = by_library[peer]["seconds"] / own

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hedgerow"})
    figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color="#3b7a57"), fmt=" %.1fx")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("The fastest peer's time over hedgerow's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(
        arguments.output,
        metadata={"Date": None, "Creator": None} if arguments.output.suffix == ".svg" else None,
    )


if __name__ == "__main__":
    main()
