// A diagram comes with its positions. This adds the wires' routes, and the objects that stand beside it.
import { type Box, CARD, type Card, curve, type Drawing, leftOf, PILL, rightOf, type Wire } from "../canvas/drawing";
import type { ArrowType, SheetFragment } from "../generated";
import { assetAddress } from "../shell/router";
import { ago, count, joined, words } from "../ui/text";

interface Metadata {
  service?: string;
  syncType?: string;
  trigger?: string;
  requestedBy?: string;
  cardinality?: string;
  color?: string;
  keyColumn?: string;
  committedAt?: string;
  sourceTypeId?: string;
  rowCount?: number;
  columnCount?: number;
  objectCount?: number;
  propertyCount?: number;
}

export type Standing = Pick<Card, "id" | "name" | "to" | "press" | "start">;

const LINES: Record<ArrowType, Wire["line"]> = {
  SOURCES: "source",
  SYNCS: "sync",
  BACKS: "backs",
  MAPS_TO: "maps",
  LINKS_TO: "link",
};
/** A link between cards of one column swings out to the right, by less than this. */
const BULGE = 100;
const PILL_STEP = PILL.height + 12;

function countsOf({
  service,
  syncType,
  trigger,
  requestedBy,
  committedAt,
  cardinality,
  rowCount,
  columnCount,
  objectCount,
  propertyCount,
}: Metadata): string {
  const by = requestedBy ? ` by ${requestedBy}` : "";
  return joined(
    service,
    syncType && words(syncType),
    syncType && !trigger && "credential not recorded",
    trigger === "PUSH" && `pushed${by}`,
    trigger === "REVERT" && `reverted${by}`,
    committedAt && ago(committedAt),
    cardinality && words(cardinality),
    rowCount !== undefined && count(rowCount, "row"),
    columnCount !== undefined && count(columnCount, "column"),
    objectCount !== undefined && count(objectCount, "object"),
    !!propertyCount && count(propertyCount, "property", "properties"),
  );
}

/** A stage that has no page of its own opens the page of what it feeds. */
function addressOf(card: SheetFragment["nodes"][number], sheet: SheetFragment): string | undefined {
  if (card.type === "OBJECT_TYPE") return assetAddress(card.nodeId!, "objects");
  if (card.type === "EDIT") return undefined;
  if (card.type === "LINK_TYPE")
    return assetAddress((card.metadata as Metadata).sourceTypeId!, "overview", { "links.filter": card.name });
  if (card.type !== "SYNC" && card.type !== "MAPPING") return assetAddress(card.nodeId!, "overview");
  const key =
    card.type === "MAPPING"
      ? sheet.edges.find(({ targetKey }) => targetKey === card.key)?.sourceKey
      : sheet.edges.find(({ sourceKey }) => sourceKey === card.key)?.targetKey;
  const id = sheet.nodes.find((each) => each.key === key)?.nodeId;
  return id ? assetAddress(id, card.type === "MAPPING" ? "fields" : "overview") : undefined;
}

function route(source: Box, target: Box, all: Box[]): string {
  if (source.x !== target.x) return curve([rightOf(source), leftOf(target)]);
  const down = source.y < target.y;
  const [upper, lower] = down ? [source, target] : [target, source];
  const between = all.filter(({ x, y }) => x === source.x && y > upper.y && y < lower.y).length;
  if (!between) {
    const [x, ends] = [source.x + source.width / 2 + (down ? -14 : 14), [upper.y + upper.height, lower.y]];
    return `M${x} ${ends[down ? 0 : 1]}V${ends[down ? 1 : 0]}`;
  }
  const [from, to, shift] = [rightOf(source), rightOf(target), down ? 18 : -18];
  const bulge = from.x + Math.min(36 + 14 * between, BULGE);
  return `M${from.x} ${from.y + shift}C${bulge} ${from.y + shift} ${bulge} ${to.y - shift} ${to.x} ${to.y - shift}`;
}

export function draw(sheet: SheetFragment, typeId: string, objects: Standing[]): Drawing {
  const cards = sheet.nodes.map((card): Card => ({
    ...CARD,
    x: card.position.x,
    y: card.position.y,
    id: card.key,
    shape: "card",
    kind: card.type,
    name: card.name,
    counts: countsOf(card.metadata as Metadata),
    color: (card.metadata as Metadata).color,
    start: card.nodeId === typeId,
    to: addressOf(card, sheet),
  }));
  const boxes = new Map(cards.map((card) => [card.id, card]));
  const wires = sheet.edges.map(({ key, type, sourceKey, targetKey, metadata }): Wire => {
    const [source, target] = [boxes.get(sourceKey)!, boxes.get(targetKey)!];
    const text = (metadata as Metadata | null)?.keyColumn;
    const label = text &&
      text.length <= 16 && {
        text,
        x: (rightOf(source).x + target.x) / 2,
        y: (rightOf(source).y + leftOf(target).y) / 2,
      };
    return {
      id: key,
      source: sourceKey,
      target: targetKey,
      line: LINES[type],
      path: route(source, target, cards),
      ...(label && { label }),
    };
  });
  const type = cards.find(({ start }) => start);
  if (!type || !objects.length)
    return { cards, wires, overhang: cards.some(({ kind }) => kind === "LINK_TYPE") ? BULGE / 2 : 0 };
  // The objects fan out beyond the links, so as to cross none of them.
  const fork = { ...rightOf(type), x: rightOf(type).x + (objects.length > 1 ? BULGE * 0.7 : 0) };
  const top = rightOf(type).y - PILL.height / 2 - ((objects.length - 1) * PILL_STEP) / 2;
  objects.forEach((object, index) => {
    const pill: Card = {
      ...PILL,
      ...object,
      shape: "pill",
      kind: "OBJECT",
      x: fork.x + 100,
      y: top + index * PILL_STEP,
    };
    cards.push(pill);
    wires.push({
      id: `${pill.id}.instance`,
      source: type.id,
      target: pill.id,
      line: "instance",
      path: curve([rightOf(type), fork, leftOf(pill)]),
    });
  });
  return { cards, wires };
}
