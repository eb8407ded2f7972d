import { type Beyond, CARD, type Drawing, PILL, type Wire, wiresFrom } from "../canvas/drawing";
import { assetAddress } from "../shell/router";
import { isLater } from "../time/asOf";
import { kindsOf } from "../trust/troubles";
import { kindOf, placeOf } from "../ui/links";
import { count, joined, number } from "../ui/text";
import { type Asset, type Edge, edgeId, roomAfter, roomFor, type Shown } from "./folding";
import { layOut, type LooseCard, type LooseWire } from "../canvas/layout";
import { open, type Question, type Side } from "./question";

/** In the past it gives only what is known of that time. */
export function countsOf(asset: Asset, asOf: string | null): string {
  if (asset.droppedAt && !isLater(asset.droppedAt, asOf)) return "Dropped";
  switch (asset.__typename) {
    case "Dataset": {
      const rows = asOf ? asset.then?.rowCount : asset.rowCount;
      return joined(
        typeof rows === "number" && count(rows, "row"),
        !asOf && (asset.columnCount ? count(asset.columnCount, "column") : "columns unknown"),
      );
    }
    case "ObjectType":
      if (asOf) return "";
      return joined(count(asset.objectCount, "object"), count(asset.properties.length, "property", "properties"));
    case "Credential":
      return joined(asset.service, count(asset.downstream.totalCount, "dataset"));
    default:
      return count(asset.upstream.totalCount, "input");
  }
}

function lineOf({ hiddenSteps, derivations }: Edge): Wire["line"] {
  const only = (capture: string) => derivations.every((each) => each.capture === capture);
  if (hiddenSteps) return "hidden";
  if (only("SYNC")) return "source";
  if (only("PROJECTION")) return "maps";
  return only("MANUAL") ? "manual" : "data";
}

export function draw({ assets, edges, folds, missing }: Shown, question: Question): Drawing {
  function beyond(asset: Asset, side: Side): Beyond {
    const { totalCount, restricted } = asset[side];
    const opened = question.opened.some((each) => each.id === asset.id && each.side === side);
    return {
      more: folds.some((each) => each.asset === asset && each.side === side) ? 0 : missing(asset, side),
      hidden: restricted,
      expand: () => open(asset.id, side, roomFor(totalCount)),
      collapse: opened ? () => open(asset.id, side, 0) : undefined,
    };
  }

  const cards = [...assets.values()].map((asset, index): LooseCard => ({
    ...CARD,
    id: asset.id,
    shape: "card",
    kind: kindOf(asset),
    name: asset.name,
    place: placeOf(asset),
    counts: countsOf(asset, question.asOf),
    troubles: kindsOf(asset.troubles ?? []),
    color: "color" in asset ? asset.color : null,
    start: index === 0,
    to: assetAddress(asset.id, "overview"),
    upstream: beyond(asset, "upstream"),
    downstream: beyond(asset, "downstream"),
  }));
  const wires = edges.map((edge): LooseWire => ({
    id: edgeId(edge),
    source: edge.source.id,
    target: edge.target.id,
    line: lineOf(edge),
    text: edge.hiddenSteps ? `${number(edge.hiddenSteps)} hidden` : undefined,
    title: `Edge from ${assets.get(edge.source.id)!.name} to ${assets.get(edge.target.id)!.name}`,
  }));
  for (const { asset, side, room } of folds) {
    const id = `${asset.id}.${side}`;
    const name = `+ ${number(missing(asset, side))} more`;
    cards.push({
      ...PILL,
      id,
      shape: "pill",
      kind: "DATASET",
      name,
      listedBy: asset.id,
      press: () => open(asset.id, side, roomAfter(room)),
    });
    const [source, target] = side === "upstream" ? [id, asset.id] : [asset.id, id];
    wires.push({ id: `${id}.fold`, source, target, line: "fold" });
  }
  return layOut(cards, wires);
}

/** Marks the wires that lead from the troubled assets to the start. */
export function withWaysFrom(troubled: string[], drawing: Drawing, startId: string): Drawing {
  const into = wiresFrom([startId], drawing.wires, "upstream");
  const ways = new Set(wiresFrom(troubled, into, "downstream"));
  const marked = (wire: Wire): Wire => (ways.has(wire) && wire.line !== "hidden" ? { ...wire, line: "trouble" } : wire);
  return ways.size ? { ...drawing, wires: drawing.wires.map(marked) } : drawing;
}
