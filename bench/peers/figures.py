"""A run's figures as a table, a chart, and verdicts on the targets."""

import html
import math
import statistics
from typing import TypedDict


class Row(TypedDict):
    name: str
    floor_microseconds: float
    microseconds: dict[str, float]  # By side.
    kernels: dict[str, int]


class Run(TypedDict):
    device: str
    versions: dict[str, str]
    copy_rate_gb_s: float
    workloads: list[Row]


PEERS = ("eager", "torch.compile", "max-autotune", "JAX")
LEAST_LEADS = {"torch.compile": 1.5, "best peer": 1.25, "unfused": 2.0}
MOST_LAG = 1.03


def lead_over(row: Row, side: str) -> float:
    times = row["microseconds"]
    return (min(times[peer] for peer in PEERS if peer in times) if side == "best peer" else times[side]) / times["tkc"]


def mean_lead_over(run: Run, side: str) -> float:
    return statistics.geometric_mean(lead_over(row, side) for row in run["workloads"])


def sides_of(run: Run) -> list[str]:
    return list(run["workloads"][0]["microseconds"])


def misses(run: Run) -> list[str]:
    lagging = [row for row in run["workloads"] if lead_over(row, "best peer") * MOST_LAG < 1]
    short = [(side, least) for side, least in LEAST_LEADS.items() if mean_lead_over(run, side) < least]
    return [f"{row['name']} takes {1 / lead_over(row, 'best peer'):.3f} times its best peer" for row in lagging] + [
        f"the mean lead over '{side}' is under {least}" for side, least in short
    ]


def table(run: Run) -> str:
    """In Markdown."""
    sides = sides_of(run)
    lines = [["Workload", "Floor", *sides, "Lead over the best peer"], ["---", *["--:"] * (len(sides) + 2)]]
    for row in run["workloads"]:
        times = [row["floor_microseconds"], *row["microseconds"].values()]
        lines.append([row["name"], *(f"{time:,.1f}" for time in times), f"{lead_over(row, 'best peer'):.2f}"])
    leads = [f"{mean_lead_over(run, side):.2f}" for side in (*sides, "best peer")]
    lines.append(["Geometric mean, over tkc's time", "", *leads])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


# ---- The chart: how many times tkc's time each peer takes, on a logarithmic axis ----

LEFT, TOP, PLOT_WIDTH, ROW_HEIGHT, DOUBLINGS = 170, 78, 600, 17, 7

# Each has a shape too, for those who cannot tell the colours apart.
MARKS = {
    "eager": ("#888888", "M-3.5-3.5h7v7h-7z"),
    "torch.compile": ("#d55e00", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    "max-autotune": ("#cc79a7", "M0 5l4.5-8h-9z"),
    "JAX": ("#0072b2", "M0-5l5 5-5 5-5-5z"),
}


def place(lead: float) -> float:
    return round(LEFT + 24 + (PLOT_WIDTH - 24) * min(max(math.log2(lead), -0.25) / DOUBLINGS, 1), 1)


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{html.escape(words)}</text>'


def mark(peer: str, x: float, y: float) -> str:
    return f'<path transform="translate({x} {y})" fill="{MARKS[peer][0]}" fill-opacity=".85" d="{MARKS[peer][1]}"/>'


def chart(run: Run) -> str:
    """In SVG."""
    rows = sorted(run["workloads"], key=lambda row: -lead_over(row, "best peer"))
    peers = [side for side in sides_of(run) if side in PEERS]
    width, bottom = LEFT + PLOT_WIDTH + 30, TOP + ROW_HEIGHT * len(rows)
    title = f"Time over tkc's on an {run['device']}, with each peer's geometric mean"
    parts = [text(12, 22, title, more=' font-size="15" font-weight="bold"')]
    for index, peer in enumerate(peers):
        x = 18.0 + 190 * index
        parts += [mark(peer, x, 42), text(x + 10, 46, f"{peer}: {mean_lead_over(run, peer):.2f}")]
    for doubling in range(DOUBLINGS + 1):
        x, label = place(2**doubling), f"{2**doubling}{'+' * (doubling == DOUBLINGS)}" if doubling else "tkc"
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{"#dddddd" if doubling else "#009e73"}"/>')
        parts.append(text(x, TOP - 10, label, "middle"))
    for index, row in enumerate(rows):
        y = TOP + ROW_HEIGHT * (index + 0.5)
        parts += [f'<path d="M{LEFT} {y}h{PLOT_WIDTH}" stroke="#f0f0f0"/>', text(LEFT - 8, y + 4, row["name"], "end")]
        parts += [mark(peer, place(lead_over(row, peer)), y) for peer in peers]
    size = f'width="{width}" height="{bottom + 12}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222222">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
