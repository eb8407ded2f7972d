// Field lineage as tables in up to three roles, and strands between their fields.
import type { Flow } from "../generated";
import { matches } from "../lists/listing";
import type { Kind } from "../ui/kinds";

export type Role = "cause" | "target" | "impact";

export interface Field {
  /** The id of its element. */
  id: string;
  /** Null for the row that stands for the whole table, where filters and joins arrive. */
  name: string | null;
  type?: string | null | undefined;
}

export interface Table {
  id: string;
  role: Role;
  kind: Kind;
  name: string;
  assetId?: string | undefined;
  fields: Field[];
  /** Whether the step between it and the target lacks column lineage, so that strands may be missing. */
  partial?: boolean;
}

export interface Strand {
  from: string;
  to: string;
  flows: Flow[];
  expressions: readonly string[];
  conditions: readonly string[];
}

export interface FieldLineage {
  tables: Table[];
  strands: Strand[];
}

const ROW_FLOWS = new Set<Flow>(["JOIN", "FILTER", "GROUP_BY", "SORT"]);

export function styleOf({ flows }: Pick<Strand, "flows">): "value" | "join" | "filter" {
  if (!flows.length || flows.some((flow) => !ROW_FLOWS.has(flow))) return "value";
  return flows.includes("JOIN") ? "join" : "filter";
}

/** No name keeps a `-` or a `~`, so the markers between the parts of an id cannot be imitated. */
const escaped = (name: string) =>
  name.replace(/[^\p{L}\p{N}_.]/gu, (character) => `~${character.codePointAt(0)!.toString(16)}~`);

const MARKERS: Partial<Record<Kind, string>> = {
  OBJECT_TYPE: "ot",
  DASHBOARD: "db",
  ML_MODEL: "ml",
  PIPELINE: "pl",
  CREDENTIAL: "cr",
};

/** Such as `cause_ns-default_ds-raw.orders`. The role is part of it, since a dataset can be drawn in each. */
export const tableId = (role: Role, kind: Kind, namespace: string, name: string) =>
  `${role}_ns-${escaped(namespace)}_${MARKERS[kind] ?? "ds"}-${escaped(name)}`;

export const fieldId = (table: Table, name: string | null) =>
  name === null ? `${table.id}_rw-all` : `${table.id}_fd-${escaped(name)}`;

/** The id of a field, which is added if the table lacks it: a dropped column can still be read. */
export function fieldIn(table: Table, name: string | null): string {
  const id = fieldId(table, name);
  if (table.fields.some((field) => field.name === name)) return id;
  table.fields.splice(table.fields.at(-1)?.name === null ? -1 : table.fields.length, 0, { id, name });
  return id;
}

/** The fields whose names match a filter, with the fields that their strands lead to. */
export function narrowed({ tables, strands }: FieldLineage, filter: string): FieldLineage {
  const fields = tables.flatMap((table) => table.fields);
  const found = new Set(fields.filter(({ name }) => matches(name ?? "", filter)).map(({ id }) => id));
  const touching = strands.filter(({ from, to }) => found.has(from) || found.has(to));
  const kept = new Set([...found, ...touching.flatMap(({ from, to }) => [from, to])]);
  return {
    strands: touching,
    tables: tables
      .map((table) => ({ ...table, fields: table.fields.filter(({ id }) => kept.has(id)) }))
      .filter((table) => table.fields.length > 0 || table.role === "target"),
  };
}
