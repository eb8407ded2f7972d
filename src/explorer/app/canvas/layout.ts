// The browser lays this graph out itself, because folding and expanding change it without a new walk.
import { Graph, layout } from "@dagrejs/dagre";
import { type Box, CARD, type Card, curve, type Drawing, leftOf, type Point, rightOf, type Wire } from "./drawing";

export type LooseCard = Omit<Card, "x" | "y">;
export type LooseWire = Omit<Wire, "path" | "label"> & { text?: string | undefined };

interface Attempt {
  boxes: Map<string, Box>;
  routes: Map<string, Point[]>;
}

/** A small graph, where one crossing catches the eye, gets more tries: this many cards and wires in all. */
const RETRY_BUDGET = 500;
const MAX_RETRIES = 16;
/** Past this, Dagre's best way to assign columns takes most of the time. */
const LARGE = 100;

export function layOut(cards: LooseCard[], wires: LooseWire[]): Drawing {
  const between = wires.filter(({ source, target }) => source !== target);
  let best = attempt(cards, between);
  // Dagre's crossings depend on the order that it is told things in.
  const retries = Math.min(MAX_RETRIES, Math.floor(RETRY_BUDGET / (cards.length + between.length)));
  for (let seed = 1; seed <= retries && crossings(best); seed++) {
    const other = attempt(shuffled(cards, seed), shuffled(between, seed));
    if (crossings(other) < crossings(best)) best = other;
  }
  return {
    cards: cards.map((card) => ({ ...card, ...best.boxes.get(card.id)! })),
    wires: wires.map(({ text, ...wire }): Wire => {
      const points = best.routes.get(wire.id);
      if (!points) return { ...wire, path: loop(best.boxes.get(wire.source)!) };
      const [a, b] = [points[points.length / 2 - 1]!, points[points.length / 2]!];
      return { ...wire, path: curve(points), ...(text && { label: { text, x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 } }) };
    }),
  };
}

/** The same for the same seed, so that a view looks the same each time. */
function shuffled<T>(items: T[], seed: number): T[] {
  const keyed = items.map((item, index) => ({ item, key: (Math.sin(seed * 997 + index) * 1e4) % 1 }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

function attempt(cards: LooseCard[], wires: LooseWire[]): Attempt {
  const ranker = cards.length > LARGE ? "tight-tree" : "network-simplex";
  // A tall graph has steep wires, which need wider gaps to be told apart.
  const ranksep = Math.min(Math.max(56, 2 * cards.length), 240);
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep, nodesep: 28, edgesep: 18, ranker });
  for (const { id, width, height } of cards) graph.setNode(id, { width, height });
  for (const { source, target } of wires) graph.setEdge(source, target, {});
  layout(graph);
  // Dagre may put a list of neighbours upside down, and with it the fold that should end the list.
  const centres = cards.map(({ id }) => graph.node(id) as Point);
  const descents = centres
    .slice(1)
    .map(({ x, y }, index) => (x === centres[index]!.x ? Math.sign(y - centres[index]!.y) : 0));
  const down = descents.reduce((a, b) => a + b, 0) < 0 ? -1 : 1;
  const boxes = new Map(
    cards.map(({ id, width, height }) => {
      const { x, y } = graph.node(id) as Point;
      return [id, { width, height, x: Math.round(x - width / 2), y: Math.round(y * down - height / 2) }];
    }),
  );
  const routes = new Map(
    wires.map(({ id, source, target }) => {
      const { points } = graph.edge(source, target) as { points: Point[] };
      return [
        id,
        route(
          boxes.get(source)!,
          boxes.get(target)!,
          points.map(({ x, y }) => ({ x, y: y * down })),
        ),
      ];
    }),
  );
  return { boxes, routes };
}

/** Wires cross only in the gaps between columns, where two of them swap their order. */
function crossings({ routes }: Attempt): number {
  const spans = [...routes.values()].flatMap((points) =>
    points.flatMap((from, index) => (index % 2 ? [] : { from, to: points[index + 1]! })),
  );
  return spans.reduce(
    (sum, a) => sum + spans.filter((b) => a.from.x === b.from.x && a.from.y < b.from.y && a.to.y > b.to.y).length,
    0,
  );
}

const loop = ({ x, y, width }: Box) => `M${x + width / 2 + 26} ${y}c0 -30 -52 -30 -52 0`;

/** Dagre's points alternate between gaps and columns. A wire runs level through each column that it passes. */
function route(source: Box, target: Box, points: Point[]): Point[] {
  const forward = source.x < target.x;
  const reach = (forward ? CARD.width : -CARD.width) / 2;
  const lanes = points
    .slice(1, -1)
    .filter((_, index) => index % 2)
    .flatMap(({ x, y }) => [
      { x: x - reach, y },
      { x: x + reach, y },
    ]);
  if (forward) return [rightOf(source), ...lanes, leftOf(target)];
  // One that closes a cycle runs lower, clear of a wire the other way.
  const lower = ({ x, y }: Point) => ({ x, y: y + 16 });
  return [lower(leftOf(source)), ...lanes, lower(rightOf(target))];
}
