// What a canvas shows, whichever query it came from.
import type { TroubleKind } from "../generated";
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
  /** Pieces of SQL that a tall card shows under its name. */
  expressions?: readonly string[];
  troubles?: readonly TroubleKind[];
  color?: string | null;
  start?: boolean;
  /** Where its chevron leads. */
  to?: string | undefined;
  /** The id of the card whose details list all that this fold stands for. */
  listedBy?: string;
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
  rows: "Decides rows",
  trouble: "From a problem to here",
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
  /** Whether its cards have small print, and so must be shown larger. */
  detailed?: boolean;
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

/** The wires that can be reached from some cards, going with the flow or against it. */
export function wiresFrom(ids: Iterable<string>, wires: Wire[], way: "upstream" | "downstream"): Wire[] {
  const [from, to] = way === "downstream" ? (["source", "target"] as const) : (["target", "source"] as const);
  const leaving = grouped(wires, (wire) => wire[from]);
  const reached = new Set(ids);
  const found: Wire[] = [];
  for (const id of reached) {
    for (const wire of leaving.get(id) ?? []) {
      reached.add(wire[to]);
      found.push(wire);
    }
  }
  return found;
}

/** The selected card with all that flows into it or out of it, or the selected wire with its ends. */
export function litBy(selected: string | null, { cards, wires }: Drawing): Set<string> | null {
  const withEnds = ({ id, source, target }: Wire) => [id, source, target];
  const wire = wires.find(({ id }) => id === selected);
  if (wire) return new Set(withEnds(wire));
  if (!selected || !cards.some(({ id }) => id === selected)) return null;
  const flowing = [...wiresFrom([selected], wires, "upstream"), ...wiresFrom([selected], wires, "downstream")];
  return new Set([selected, ...flowing.flatMap(withEnds)]);
}
