"""The assets around one dataset, as a program gets them, and their picture."""

from dataclasses import dataclass
from html import escape

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.drawing.layout import CARD_WIDTH, LAYER_GAP, Position, lay_out
from headwater.model.wording import plural, printable

_HEIGHT, _MARGIN, _NOTE_HEIGHT, _GAP = 58, 24, 20, 56
# What fits a card in a monospaced font, in characters of ordinary width.
_LONGEST = 28
_LEAST_WIDTH = 520
_INK, _FAINT, _START = "#1f2937", "#667085", "#1d4ed8"
_FILLS = {AssetKind.DATASET: "#f1f5f9", AssetKind.PIPELINE: "#fef9c3", AssetKind.OBJECT_TYPE: "#dcfce7"}


@dataclass(frozen=True, slots=True)
class GraphEdge:
    """Data flows from `source` to `target`, through `hidden_steps` assets that the caller may not see."""

    source: AssetName
    target: AssetName
    hidden_steps: int = 0


@dataclass(frozen=True, slots=True, repr=False)
class LineageGraph:
    """The assets around a dataset. A notebook draws it."""

    nodes: tuple[AssetName, ...]
    """The dataset, then the others, nearest first."""
    edges: tuple[GraphEdge, ...]
    truncated_by: str | None
    """Why more lies beyond: "DEPTH" or "LIMIT". None if nothing does."""
    restricted: int
    """How many assets on the way are hidden from the caller."""

    def __repr__(self) -> str:
        return f"<LineageGraph of {printable(self.nodes[0].name)}: {' '.join(self._notes())}>"

    def svg(self) -> str:
        """The graph as an SVG picture, which says below it what is left out."""
        pairs = [(edge.source, edge.target) for edge in self.edges]
        laid_out = lay_out(self.nodes, pairs, heights=dict.fromkeys(self.nodes, _HEIGHT))
        # A notebook shrinks the picture to its own width, so the layers stand closer than in the explorer.
        narrower = (CARD_WIDTH + _GAP) / (CARD_WIDTH + LAYER_GAP)
        places = {node: Position(round(x * narrower), y) for node, (x, y) in laid_out.items()}
        notes, bottom = self._notes(), max(place.y for place in places.values()) + _HEIGHT + _MARGIN
        width = max(max(place.x for place in places.values()) + CARD_WIDTH, _LEAST_WIDTH) + 2 * _MARGIN
        height = bottom + len(notes) * _NOTE_HEIGHT + 2 * _MARGIN
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" width="{width:g}" '
            'style="max-width:100%;height:auto" font-family="monospace" font-size="13" role="img">',
            f"<title>Lineage of {_text(self.nodes[0].name)}</title>",
            f'<rect width="100%" height="100%" fill="white"/><g transform="translate({_MARGIN} {_MARGIN})">',
            *(_arrow(edge, places[edge.source], places[edge.target]) for edge in self.edges),
            *(_card(node, places[node], self.nodes[0]) for node in self.nodes),
            *(
                f'<text y="{bottom + number * _NOTE_HEIGHT:g}" fill="{_FAINT}">{note}</text>'
                for number, note in enumerate(notes, 1)
            ),
        ]
        return "\n".join([*parts, "</g></svg>"])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _notes(self) -> list[str]:
        notes = [f"{plural(len(self.nodes), 'asset')} and {plural(len(self.edges), 'edge')}."]
        if self.truncated_by:
            option = "limit" if self.truncated_by == "LIMIT" else "upstream or downstream"
            notes.append(f"More lies beyond: raise {option}.")
        if self.restricted:
            notes.append(f"Hidden from you: {plural(self.restricted, 'asset')}.")
        if any(edge.hidden_steps for edge in self.edges):
            notes.append("A dashed edge leads through hidden assets.")
        return notes


def _text(name: str) -> str:
    return escape("".join(char if char.isprintable() else "\ufffd" for char in printable(name)))


def _fitted(name: str, room: int) -> str:
    """Both ends of a long name tell more than its middle."""
    return name if len(name) <= room else f"{name[: room // 2]}…{name[room // 2 + 1 - room :]}"


def _card(node: AssetName, place: Position, start: AssetName) -> str:
    """A table's own name gets two lines. Below it is its schema, or for any other asset the kind."""
    schema, _, own = node.name.rpartition(".")
    if node.kind is not AssetKind.DATASET or "/" in node.name or not schema:
        schema, own = node.kind.label, node.name
    if node.namespace not in (DEFAULT_NAMESPACE, start.namespace):
        schema += f" in {node.namespace}"
    own = _fitted(own, 2 * _LONGEST)
    ends_word = (
        place for place in range(_LONGEST, len(own) - _LONGEST - 1, -1) if own[place - 1 : place] in "_ /."
    )
    cut = next(ends_word, _LONGEST) if own[_LONGEST:] else 0
    lines = [(19, own[:cut]), (34, own[cut:])] if cut else [(26, own)]
    outline = f'stroke="{_START}" stroke-width="2.5"' if node == start else f'stroke="{_FAINT}"'
    return (
        f'<g transform="translate({place.x:g} {place.y:g})">'
        f"<title>{_text(node.name)} in {_text(node.namespace)}</title>"
        f'<rect width="{CARD_WIDTH:g}" height="{_HEIGHT}" rx="6" fill="{_FILLS.get(node.kind, "#ede9fe")}" {outline}/>'
        + "".join(f'<text x="10" y="{y}" fill="{_INK}">{_text(line)}</text>' for y, line in lines)
        + f'<text x="10" y="50" fill="{_FAINT}" font-size="11">{_text(_fitted(schema, _LONGEST + 5))}</text></g>'
    )


def _arrow(edge: GraphEdge, source: Position, target: Position) -> str:
    x1, y1, x2, y2 = source.x + CARD_WIDTH, source.y + _HEIGHT / 2, target.x, target.y + _HEIGHT / 2
    # An edge that points back, or at its own card, arches over the cards.
    reach, lift = ((x2 - x1) / 2, 0) if x2 > x1 else (70, _HEIGHT)
    dashes = ' stroke-dasharray="5 4"' if edge.hidden_steps else ""
    return (
        f'<path d="M{x1:g} {y1:g}C{x1 + reach:g} {y1 - lift:g} {x2 - reach:g} {y2 - lift:g} {x2 - 7:g} {y2:g}" '
        f'fill="none" stroke="{_FAINT}"{dashes}/><path d="M{x2:g} {y2:g}l-8 -4v8z" fill="{_FAINT}"/>'
    )
