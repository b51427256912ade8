"""The decision tree, drawn from left to right so that long names fit."""

import polars as pl

from analysis.kinds.prioritize.outputs import Node
from analysis.pages.sections import Figure, Links, Section, link
from analysis.plots import figures

LEVELS = 3
ROW_PIXELS = 62
ROOT_WIDTH, GAP = 0.62, 0.14
"""In columns."""
NEGATIVE_FILL, POSITIVE_FILL = (246, 200, 166), (160, 203, 232)


class Drawing:
    def __init__(self, table: pl.DataFrame) -> None:
        self.nodes = {row["node"]: Node(**row) for row in table.iter_rows(named=True)}
        self.children: dict[int | None, list[Node]] = {}
        for node in self.nodes.values():
            self.children.setdefault(node.parent, []).append(node)
        self.boxes: list[tuple[Node, int, float]] = []
        """Each node that is drawn, with its column and row."""
        self.rows = 0

    def place(self, node: Node, column: int) -> float:
        if column < LEVELS and not node.leaf:
            first, second = (self.place(child, column + 1) for child in self.children[node.node])
            row = (first + second) / 2
        else:
            row, self.rows = self.rows, self.rows + 1
        self.boxes.append((node, column, row))
        return row

    def path(self, node: Node) -> list[str]:
        """The conditions from the root down."""
        return [] if node.parent is None else [*self.path(self.nodes[node.parent]), condition(node)]


def condition(node: Node, width: int = 1000) -> str:
    if node.feature is None:
        return "all labelled"
    name = figures.shortened(node.feature, width)
    if node.cutoff is None:
        return f"{name} {'missing' if node.with_missing else 'known'}"
    rule = f"{'≤' if node.side == 'low' else '>'} {node.cutoff:.10g}"
    if node.with_missing:
        rule += " or missing"
    return name + ("\n" if len(name) + len(rule) >= width else " ") + rule


def fill(share: float) -> str:
    """A colour from orange through white to blue, light enough for dark text."""
    colour, strength = POSITIVE_FILL if share > 0.5 else NEGATIVE_FILL, abs(2 * share - 1)
    return "#" + "".join(f"{round(255 + strength * (part - 255)):02x}" for part in colour)


def edges(column: int) -> tuple[float, float]:
    """The left and right of a column's boxes."""
    return (ROOT_WIDTH + column - 1 + GAP if column else 0), ROOT_WIDTH + column


def tree_sections(table: pl.DataFrame, top: int = 0) -> list[Section]:
    """The first levels below a node, with links to the branches that go on."""
    drawing = Drawing(table)
    drawing.place(drawing.nodes[top], 0)
    row_of = {node.node: row for node, _, row in drawing.boxes}
    shapes, notes, deeper = [], [], {}
    for node, column, row in drawing.boxes:
        left, right = edges(column)
        goes_on = column == LEVELS and not node.leaf
        line = {"color": figures.INK if node.leaf else figures.FAINT, "width": 1}
        box = {"type": "rect", "x0": left, "x1": right, "y0": row - 0.42, "y1": row + 0.42, "layer": "below"}
        shapes.append(box | {"fillcolor": fill(node.positives / node.regions), "line": line})
        if column and node.parent is not None:
            start, above = edges(column - 1)[1], row_of[node.parent]
            path = f"M{start},{above}H{(start + left) / 2}V{row}H{left}"
            shapes.append({"type": "path", "path": path, "line": {"color": figures.FAINT, "width": 1.5}})
        title = "this branch" if top and not column else condition(node, 23)
        counts = f"{node.positives:,} of {node.regions:,}" + (" positive" if column else "\npositive")
        text = f"{title}\n{counts} …" if goes_on else f"{title}\n{counts}"
        notes.append({"x": (left + right) / 2, "y": row, "text": text, "showarrow": False, "font": {"size": 12}})
        if goes_on:
            deeper[", ".join(drawing.path(node)[-LEVELS:])] = link(view="tree", node=node.node)
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "xaxis": hidden | {"range": [-0.01, edges(LEVELS)[1] + 0.01]},
        "yaxis": hidden | {"range": [drawing.rows - 0.5, -0.5]},
        "shapes": shapes,
        "annotations": notes,
        "margin": {"l": 0, "r": 0, "t": 4, "b": 4},
        "height": 8 + ROW_PIXELS * drawing.rows,
    }
    where = f"This is the branch where {', '.join(drawing.path(drawing.nodes[top]))}. " if top else ""
    help_line = (
        f"{where}Follow a region from left to right; bluer boxes hold more positives. One tree, fitted to the labels, "
        "shows what was learnt: its counts are no estimate of accuracy, and the ranking comes from many trees."
    )
    sections: list[Section] = [Figure("Decision tree", [], layout, help=help_line)]
    if deeper:
        sections.append(Links("", deeper, help="Branches that go on (…):"))
    return sections
