// Which of the assets that were fetched get a card, and what is folded away.
import type { GraphAssetFragment, WalkedFragment } from "../generated";
import { grouped } from "../ui/grouped";
import { type Side, SIDES } from "./question";
import type { Walks } from "./useWalks";

/** A card with more than HUB neighbours on one side shows only FOLDED of them. */
const HUB = 20;
const FOLDED = 8;

export type Asset = GraphAssetFragment;
export type Edge = WalkedFragment["edges"][number];

export const edgeId = ({ source, target }: Edge) => `${source.id}.${target.id}`;

export const roomFor = (neighbours: number) => (neighbours > HUB ? FOLDED : HUB);

export const roomAfter = (room: number) => room + HUB;

const ENDS = { upstream: ["target", "source"], downstream: ["source", "target"] } as const;

export interface Shown {
  assets: Map<string, Asset>;
  edges: Edge[];
  /** How many direct neighbours on that side have no edge drawn. */
  missing: (asset: Asset, side: Side) => number;
  folds: { asset: Asset; side: Side; room: number }[];
  /** Whether the walk goes on beyond a card that is drawn. */
  cutOff: boolean;
}

export function fold({ question, walks }: Walks): Shown {
  const known = new Map(walks.flatMap(({ nodes }) => nodes.map(({ asset }) => [asset.id, asset] as const)));
  const edges = [...new Map(walks.flatMap((walk) => walk.edges.map((edge) => [edgeId(edge), edge] as const))).values()];
  const bySide = (among: Edge[]) => ({
    upstream: grouped(among, ({ target }) => target.id),
    downstream: grouped(among, ({ source }) => source.id),
  });
  const leaving = bySide(edges);
  const assets = new Map<string, Asset>();
  const folds: Shown["folds"] = [];
  const walked = new Set<string>();
  const reached: { asset: Asset; side: Side }[] = [];

  function spread(from: Asset, side: Side, depth: number) {
    const queue = [{ asset: from, left: depth }];
    for (const { asset, left } of queue) {
      assets.set(asset.id, asset);
      if (asset !== from || from === start) reached.push({ asset, side });
      const opened = question.opened.find((each) => each.id === asset.id && each.side === side);
      if (walked.has(`${asset.id}.${side}`) || (left <= 0 && !opened)) continue;
      walked.add(`${asset.id}.${side}`);
      const next = (leaving[side].get(asset.id) ?? []).flatMap((edge) => known.get(edge[ENDS[side][1]].id) ?? []);
      const total = Math.max(asset[side].totalCount, next.length);
      const room = opened?.room ?? roomFor(total);
      if (opened || (total > room && next.length >= room)) folds.push({ asset, side, room });
      const kept = next.filter(({ id }, place) => place < room || question.shown.includes(id));
      queue.push(...kept.map((neighbour) => ({ asset: neighbour, left: left - 1 })));
    }
  }

  const start = known.get(question.id) ?? walks[0]?.nodes[0]?.asset;
  for (const side of SIDES) if (start) spread(start, side, question[side]);
  // A map's iterator also reaches what is added on the way, so an expansion can start from another.
  for (const asset of assets.values()) for (const side of SIDES) spread(asset, side, 0);

  const drawn = edges.filter(({ source, target }) => assets.has(source.id) && assets.has(target.id));
  const direct = bySide(drawn.filter(({ hiddenSteps }) => !hiddenSteps));
  const missing = (asset: Asset, side: Side) =>
    Math.max(0, asset[side].totalCount - (direct[side].get(asset.id)?.length ?? 0));
  const goesOn = ({ asset, side }: (typeof reached)[number]) => missing(asset, side) > 0;
  return { assets, edges: drawn, missing, folds: folds.filter(goesOn), cutOff: reached.some(goesOn) };
}
