// Rows have one height, so every strand's ends follow from counting, and nothing is measured.
import { grouped } from "../ui/grouped";
import { type Field, type FieldLineage, type Role, type Strand, styleOf, type Table } from "./tables";

export const ROW = 30;
export const HEAD = 46;
const GAP = 20;
/** A table beside the target folds its unrelated fields away when it has more than this many. */
const UNRELATED = 6;

export interface Placed {
  table: Table;
  top: number;
  fields: Field[];
  folded: number;
}

export interface Arrangement {
  columns: Record<Role, Placed[]>;
  strands: Strand[];
  /** The middle of each field's row. */
  levels: Map<string, number>;
  height: number;
}

const mean = (values: number[]) => (values.length ? values.reduce((a, b) => a + b) / values.length : Number.MAX_VALUE);

const heightOf = ({ fields, folded }: Omit<Placed, "top">) => HEAD + (fields.length + Math.sign(folded)) * ROW;

export function arrange(lineage: FieldLineage, pinned: string | null, unfolded: ReadonlySet<string>): Arrangement {
  const strands = pinned ? lineage.strands.filter(({ from, to }) => from === pinned || to === pinned) : lineage.strands;
  const levels = new Map<string, number>();
  const columns: Arrangement["columns"] = { cause: [], target: [], impact: [] };
  let height = 0;

  function stack(role: Role, tables: Omit<Placed, "top">[], from: number) {
    let top = from;
    for (const each of tables) {
      columns[role].push({ ...each, top });
      each.fields.forEach(({ id }, index) => levels.set(id, top + HEAD + (index + 0.5) * ROW));
      top += heightOf(each) + GAP;
    }
    height = Math.max(height, top);
  }

  const inRole = (role: Role) => lineage.tables.filter((table) => table.role === role);
  stack(
    "target",
    inRole("target").map((table) => ({ table, fields: table.fields, folded: 0 })),
    0,
  );

  for (const [role, near, far] of [
    ["cause", "from", "to"],
    ["impact", "to", "from"],
  ] as const) {
    // Fields and tables go in the order of what they touch in the target, which undoes most crossings.
    const touching = grouped(strands, (strand) => strand[near]);
    const pullOf = (own: Strand[]) => {
      const values = own.filter((strand) => styleOf(strand) === "value");
      return mean((values.length ? values : own).map((strand) => levels.get(strand[far]) ?? 0));
    };
    const pulls = new Map([...touching].map(([id, own]) => [id, pullOf(own)]));
    const tables = inRole(role)
      .map((table) => {
        const related = table.fields
          .filter(({ id }) => pulls.has(id))
          .sort((a, b) => +(a.name === null) - +(b.name === null) || pulls.get(a.id)! - pulls.get(b.id)!);
        const unrelated = pinned ? [] : table.fields.filter(({ id }) => !pulls.has(id));
        const folded = unrelated.length > UNRELATED && !unfolded.has(table.id) ? unrelated.length : 0;
        return {
          table,
          folded,
          fields: folded ? related : [...related, ...unrelated],
          pull: mean(related.map(({ id }) => pulls.get(id)!)),
        };
      })
      .filter(({ fields }) => !pinned || fields.length)
      .sort((a, b) => a.pull - b.pull);
    const total = tables.reduce((sum, each) => sum + heightOf(each) + GAP, -GAP);
    stack(role, tables, pinned ? Math.max(0, (tables[0]?.pull ?? 0) - (total + HEAD) / 2) : 0);
  }
  return { columns, strands, levels, height };
}
