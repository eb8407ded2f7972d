// What a canvas shows, whichever query it came from.
import { grouped } from "../ui/grouped";
import type { Kind } from "../ui/kinds";

export const CARD = { width: 240, height: 88 };
export const PILL = { width: 240, height: 40 };

export interface Point {
  x: number;
  y: number;
}

export type Box = Point & typeof CARD;

/** What lies beyond one side of a card. */
export interface Beyond {
  more: number;
  hidden: number;
  expand: () => void;
  collapse: (() => void) | undefined;
}

export interface Card extends Box {
  id: string;
  /** A pill is one line: an object, or a fold. */
  shape: "card" | "pill";
  kind: Kind;
  name: string;
  place?: string | null;
  counts?: string;
  color?: string | null;
  start?: boolean;
  /** Where its chevron leads. */
  to?: string | undefined;
  /** What a press does, in place of selecting it. */
  press?: () => void;
  upstream?: Beyond;
  downstream?: Beyond;
}

export const LINES = {
  data: "Data",
  source: "Source",
  sync: "Sync",
  backs: "Backs",
  maps: "Maps to",
  link: "Link",
  manual: "Manual",
  hidden: "Through hidden steps",
  fold: "Folded",
  instance: "Instance",
};

export interface Wire {
  id: string;
  source: string;
  target: string;
  line: keyof typeof LINES;
  path: string;
  label?: Point & { text: string };
  /** The accessible name of a wire that can be opened. */
  title?: string;
}

export interface Drawing {
  cards: Card[];
  wires: Wire[];
  /** How far wires reach past the right edge of the cards. */
  overhang?: number;
}

export const leftOf = ({ x, y, height }: Box): Point => ({ x, y: y + height / 2 });

export const rightOf = ({ x, y, width, height }: Box): Point => ({ x: x + width, y: y + height / 2 });

/** Through the points, level at each. */
export function curve(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const from = points[index - 1];
      return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    })
    .join("");
}

/** The selected card with all that flows into it or out of it, or the selected wire with its ends. */
export function litBy(selected: string | null, { cards, wires }: Drawing): Set<string> | null {
  const wire = wires.find(({ id }) => id === selected);
  if (wire) return new Set([wire.id, wire.source, wire.target]);
  if (!selected || !cards.some(({ id }) => id === selected)) return null;
  const lit = new Set([selected]);
  for (const [from, to] of [
    ["source", "target"],
    ["target", "source"],
  ] as const) {
    const leaving = grouped(wires, (each) => each[from]);
    const reached = new Set([selected]);
    for (const id of reached) {
      for (const each of leaving.get(id) ?? []) {
        reached.add(each[to]);
        lit.add(each.id).add(each[to]);
      }
    }
  }
  return lit;
}
