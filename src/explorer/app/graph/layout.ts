// The browser lays this graph out itself, because folding and expanding change it without a new walk.
import { Graph, layout } from "@dagrejs/dagre";
import { type Box, CARD, type Card, curve, type Drawing, leftOf, type Point, rightOf, type Wire } from "../canvas/drawing";

export type LooseCard = Omit<Card, "x" | "y">;
export type LooseWire = Omit<Wire, "path" | "label"> & { text?: string | undefined };

const GAP = 72;

export function layOut(looseCards: LooseCard[], looseWires: LooseWire[]): Drawing {
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP, nodesep: 28, edgesep: 18 });
  for (const { id, width, height } of looseCards) graph.setNode(id, { width, height });
  for (const { source, target } of looseWires) if (source !== target) graph.setEdge(source, target, {});
  layout(graph);
  const cards = looseCards.map((card) => {
    const { x, y } = graph.node(card.id) as Point;
    return { ...card, x: Math.round(x - card.width / 2), y: Math.round(y - card.height / 2) };
  });
  const boxes = new Map(cards.map((card) => [card.id, card]));
  const wires = looseWires.map(({ text, ...wire }): Wire => {
    const [source, target] = [boxes.get(wire.source)!, boxes.get(wire.target)!];
    if (source === target) return { ...wire, path: loop(source) };
    const points = route(source, target, (graph.edge(wire.source, wire.target) as { points: Point[] }).points);
    const [a, b] = [points[points.length / 2 - 1]!, points[points.length / 2]!];
    return { ...wire, path: curve(points), ...(text && { label: { text, x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 } }) };
  });
  return { cards, wires };
}

const loop = ({ x, y, width }: Box) => `M${x + width / 2 + 26} ${y}c0 -30 -52 -30 -52 0`;

/** Dagre's points alternate between gaps and columns. A wire runs level through each column that it passes. */
function route(source: Box, target: Box, points: Point[]): Point[] {
  const forward = source.x < target.x;
  const reach = (forward ? CARD.width : -CARD.width) / 2;
  const lanes = points
    .slice(1, -1)
    .filter((_, index) => index % 2)
    .flatMap(({ x, y }) => [{ x: x - reach, y }, { x: x + reach, y }]);
  if (forward) return [rightOf(source), ...lanes, leftOf(target)];
  // One that closes a cycle runs lower, clear of a wire the other way.
  const lower = ({ x, y }: Point) => ({ x, y: y + 16 });
  return [lower(leftOf(source)), ...lanes, lower(rightOf(target))];
}
