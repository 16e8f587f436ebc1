"""Writing results into docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def format_seconds(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def format_ratio(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{math.floor(ratio * 10) / 10:.1f}x"  # never rounded up


def format_table(header, rows):
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def replace_section(name, text):
    """Put `text` between the page's two markers of that name."""
    page = DOCS / "performance.md"
    pattern = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    updated, count = re.subn(pattern, lambda _: text + "\n", page.read_text(encoding="utf-8"), count=1, flags=re.DOTALL)
    if not count:
        raise LookupError(f"{page} has no marker for {name}.")
    page.write_text(updated, encoding="utf-8")


def draw_chart(speedups):
    """Draw the speedup over R of each benchmark, given by name."""
    from matplotlib.figure import Figure

    names = sorted(speedups, key=speedups.get)
    ratios = [speedups[name] for name in names]
    figure = Figure(figsize=(8, 0.17 * len(names) + 1), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#2b6cb0")
    ax.bar_label(bars, list(map(format_ratio, ratios)), padding=3, fontsize=8)
    ax.set(xscale="log", xlim=(min(1, *ratios), 3 * max(ratios)), ylim=(-0.7, len(names) - 0.3))
    ax.set_xlabel("times R's speed")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="y", labelsize=8)
    figure.savefig(DOCS / "speed.png", dpi=110)
