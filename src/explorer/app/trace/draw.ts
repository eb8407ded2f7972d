// A column's way from its origins to its last readers, with a card for each step.
import { CARD, type Drawing } from "../canvas/drawing";
import { layOut, type LooseCard, type LooseWire } from "../canvas/layout";
import { formulasOf } from "../fields/formulas";
import { styleOf } from "../fields/tables";
import type { AssetNameFragment, Flow, TracedFragment, TraceQuery } from "../generated";
import { assetAddress } from "../shell/router";
import { grouped } from "../ui/grouped";
import { count, words } from "../ui/text";

export type Trace = Extract<TraceQuery["node"], { sources: unknown }>;
type Edge = TracedFragment["edges"][number];

export const STEPS_A_SIDE = 100;
/** What a card's expression takes: characters on a line, lines at most, and pixels for a line and for the rest. */
const TEXT = { line: 29, lines: 4, height: 16, around: 78 };

/** A column, a property, or an asset that reads a column as a whole or to choose its rows. */
export interface Step {
  id: string;
  asset: AssetNameFragment;
  column?: string;
  property?: string | undefined;
  arriving: Edge[];
  /** Its expressions, or the conditions by which it chooses rows. */
  sql: string[];
}

const targetOf = (edge: Edge) => (edge.target ?? edge.targetProperty ?? edge.targetAsset).id;

export function stepsOf({ sources, readers }: Trace): { steps: Map<string, Step>; cutOff: boolean } {
  const columns = new Map([...sources.nodes, ...readers.nodes].map(({ column }) => [column.id, column]));
  const edges = new Map(
    [...sources.edges, ...readers.edges].map((edge) => [`${edge.source.id} ${targetOf(edge)}`, edge]),
  );
  const into = grouped(edges.values(), targetOf);
  const steps = new Map<string, Step>();
  for (const { id, name, dataset, constants, countedRows } of columns.values()) {
    const arriving = into.get(id) ?? [];
    // A copy is told by its wire alone, unless it is one of several ways.
    const formulas =
      constants.length || arriving.some(({ expressions }) => expressions.length)
        ? formulasOf(arriving.map((edge) => ({ ...edge, source: edge.source.name })))
        : [];
    const sql = [...new Set([...formulas, ...countedRows.flatMap(({ expressions }) => expressions), ...constants])];
    steps.set(id, { id, asset: dataset, column: name, arriving, sql });
  }
  const ends = [...into].filter(([, [edge]]) => !edge!.target);
  for (const [id, arriving] of ends.slice(0, STEPS_A_SIDE)) {
    const { targetAsset: asset, targetProperty } = arriving[0]!;
    const sql = [...new Set(arriving.flatMap(({ conditions }) => conditions))];
    steps.set(id, { id, asset, property: targetProperty?.name, arriving, sql });
  }
  return { steps, cutOff: sources.truncated || readers.truncated || ends.length > STEPS_A_SIDE };
}

function howOf({ arriving, column, property }: Step): string {
  const flows = [...new Set(arriving.flatMap((edge) => edge.flows))];
  const isRead = (flow: Flow) => flow === "UNSPECIFIED" || (flow === "IDENTITY" && !column && !property);
  return flows.map((flow) => (isRead(flow) ? "Reads it" : flow === "IDENTITY" ? "Copy" : words(flow))).join(", ");
}

export function draw(steps: Map<string, Step>, startId: string): Drawing {
  const cards = [...steps.values()].map((step): LooseCard => {
    const { id, asset, column, property } = step;
    // A card has no room for the layout of its SQL, which its details keep. A comment still ends with its line.
    const sql = step.sql.map((text) => text.replace(/(--.*\n)\s*|\s*\n\s*/g, "$1 "));
    const lines = Math.min(
      TEXT.lines,
      sql.reduce((sum, text) => sum + Math.ceil(text.length / TEXT.line), 0),
    );
    const name = column ?? property ?? asset.name;
    const place = (column ?? property) ? asset.name : null;
    const wrapped = [name.length > 20, name.length > 36, place && place.length > 26].filter(Boolean).length;
    return {
      id,
      width: CARD.width,
      height: TEXT.around + (lines + wrapped) * TEXT.height + (lines && 4),
      shape: "card",
      kind: column ? "COLUMN" : asset.kind,
      name,
      place,
      counts: howOf(step),
      expressions: sql,
      start: id === startId,
      to: column ? assetAddress(asset.id, "fields", { field: column }) : assetAddress(asset.id, "overview"),
    };
  });
  const wires = [...steps.values()].flatMap(({ id, arriving }) =>
    arriving.map(({ source, flows, hiddenSteps }): LooseWire => ({
      id: `${source.id}.${id}`,
      source: source.id,
      target: id,
      line: hiddenSteps ? "hidden" : styleOf({ flows }) === "value" ? "data" : "rows",
      text: hiddenSteps ? count(hiddenSteps, "hidden", "hidden") : undefined,
    })),
  );
  return { ...layOut(cards, wires), detailed: true };
}
