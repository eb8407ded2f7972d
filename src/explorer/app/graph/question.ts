// What the address asks the graph view to show.
import { useMemo } from "react";
import { currentParams, setParams, useParams } from "../shell/router";
import { useAsOf } from "../time/asOf";

export const SIDES = ["upstream", "downstream"] as const;
export type Side = (typeof SIDES)[number];

export const DEFAULT_DEPTH = 3;
export const MAX_DEPTH = 99;

export interface Question {
  id: string;
  upstream: number;
  downstream: number;
  asOf: string | null;
  /** Sides of cards that the user expanded, and how many neighbours each may show. */
  opened: { id: string; side: Side; room: number }[];
  /** Assets that no fold may hide. */
  shown: string[];
}

function depthOf(text: string | null): number {
  return /^\d+$/.test(text ?? "") ? Math.min(Number(text), MAX_DEPTH) : DEFAULT_DEPTH;
}

function openedOf(text: string): Question["opened"] {
  return [...text.matchAll(/([\w-]+)\.(upstream|downstream)\.(\d{1,4})/g)].map(([, id, side, room]) => ({
    id: id!,
    side: side as Side,
    room: Number(room),
  }));
}

export function useQuestion(id: string): Question {
  const params = useParams();
  const [upstream, downstream] = [depthOf(params.get("upstream")), depthOf(params.get("downstream"))];
  const opened = params.getAll("open").join();
  const shown = params.getAll("show").join();
  const asOf = useAsOf();
  return useMemo(
    () => ({ id, upstream, downstream, asOf, opened: openedOf(opened), shown: shown.split(",") }),
    [id, upstream, downstream, asOf, opened, shown],
  );
}

/** A room of 0 collapses that side again. */
export function open(id: string, side: Side, room: number) {
  const prefix = `${id}.${side}.`;
  const others = currentParams()
    .getAll("open")
    .filter((each) => !each.startsWith(prefix));
  setParams({ open: room ? [...others, prefix + room] : others });
}
