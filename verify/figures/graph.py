"""Which proof cites which claim, drawn in layers as SVG."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import isotonic_regression

Node = str | tuple[str, int]  # a claim, or the point where the edges from one pass through a layer
Cites = Mapping[str, Sequence[str]]  # the claims that each proof cites
Edges = list[tuple[Node, Node]]
ROW, BOX, LETTER, GAP = 25, 19, 6.1, 28  # pixels
SWEEPS = 6


def layers(cites: Cites) -> dict[str, int]:
    """Each claim comes after all that it cites, and as late as that allows unless nothing cites it."""
    order, layer = list(TopologicalSorter(cites).static_order()), dict[str, int]()
    for id in order:
        layer[id] = 1 + max((layer[each] for each in cites.get(id, ())), default=-1)
    for id in reversed(order):
        layer[id] = min((layer[user] - 1 for user in cites if id in cites[user]), default=layer[id])
    return layer


def _heights(columns: list[list[Node]], edges: Edges) -> dict[Node, float]:
    """Move each node towards its neighbours, a column at a time, keeping a row between any two."""
    height = {node: float(row) for column in columns for row, node in enumerate(column)}
    for column in (columns + columns[::-1]) * SWEEPS:
        wish = {
            node: fmean(height[p if q == node else q] for p, q in edges if node in (p, q)) for node in column
        }
        column.sort(key=wish.__getitem__)
        fitted = isotonic_regression([wish[node] - row for row, node in enumerate(column)]).x
        height |= {node: round(fitted[row] + row, 6) for row, node in enumerate(column)}
    top = min(height.values())
    return {node: each - top for node, each in height.items()}


def parts(cites: Cites) -> list[Cites]:
    """The connected parts of the graph, in the order of their first citing claim."""
    joined = DisjointSet([*cites, *(id for cited in cites.values() for id in cited)])
    for user, cited in cites.items():
        for id in cited:
            joined.merge(user, id)
    return [{user: cites[user] for user in cites if user in part} for part in joined.subsets()]


def place(cites: Cites) -> tuple[dict[Node, tuple[int, float]], Edges]:
    """The layer and the row of each node of a connected graph, and the edges to draw."""
    layer: dict[Node, int] = dict(layers(cites).items())
    edges: Edges = []
    for user, cited in cites.items():
        for id in cited:
            passing = {(id, step): step for step in range(layer[id] + 1, layer[user])}
            layer |= passing.items()
            edges += pairwise([id, *passing, user])
    edges = list(dict.fromkeys(edges))
    columns = [[node for node in layer if layer[node] == step] for step in range(max(layer.values()) + 1)]
    return {node: (layer[node], row) for node, row in _heights(columns, edges).items()}, edges


def svg(cites: Cites, colour: Mapping[str, str], address: Mapping[str, str]) -> str:
    """One connected graph, with a box for each claim that links to its address."""
    places, edges = place(cites)
    boxes = {node: step for node, (step, _) in places.items() if isinstance(node, str)}
    steps = range(1 + max(boxes.values()))
    widths = [round(10 + LETTER * max(len(id) for id in boxes if boxes[id] == step)) for step in steps]
    lefts = [sum(widths[:step]) + GAP * step for step in steps]
    middle = {node: round(ROW * (row + 0.5)) for node, (_, row) in places.items()}
    shapes = []
    for p, q in edges:
        step = places[p][0]
        start, end = lefts[step] + widths[step], lefts[step + 1]
        bend, tip = (start + end) // 2, "l-4 -3m4 3l-4 3" * (q in boxes)
        level = f"M{lefts[step]} {middle[p]}H{start}"  # a box covers this part
        curve = f"C{bend} {middle[p]} {bend} {middle[q]} {end - 5} {middle[q]}h5{tip}"
        shapes.append(f'<path d="{level}{curve}" fill="none" stroke="#666"/>')
    for id, step in boxes.items():  # textLength makes a label fit in any font
        shapes.append(
            f'<a href="{address[id]}"><rect x="{lefts[step]}" y="{middle[id] - BOX // 2}" height="{BOX}" '
            f'width="{widths[step]}" rx="4" fill="{colour[id]}"/>'
            f'<text x="{lefts[step] + 5}" y="{middle[id] + 4}" fill="white" '
            f'textLength="{LETTER * len(id):.0f}" lengthAdjust="spacingAndGlyphs">{id}</text></a>'
        )
    width, height = lefts[-1] + widths[-1], max(middle.values()) + ROW // 2
    # A wide graph scrolls, since its labels could not be read if it shrank.
    style = "font: 12px Arial, Helvetica, sans-serif; max-width: none; margin: 0 1em 0.6em 0"
    alt = " ".join(f"{user} cites {' and '.join(cited)}." for user, cited in cites.items())
    opening = f'<svg width="{width}" viewBox="0 0 {width} {height}" style="{style}" aria-label="{alt}">'
    return "\n".join([opening, *shapes, "</svg>"])
