import { fieldId, fieldIn, type FieldLineage, type Role, type Table, tableId } from "../fields/tables";
import type { AnalysisQuery } from "../generated";

export type Statement = AnalysisQuery["analyzeSql"]["statements"][number];

/** `place` keeps the element ids of one statement apart from those of the next. */
export function lineageOf({ target, inputs, columns, rowInputs }: Statement, place: number): FieldLineage {
  const tables = new Map<string, Table>();
  function table(role: Role, name: string): Table {
    const id = tableId(role, "DATASET", `statement${place + 1}`, name);
    return tables.get(id) ?? tables.set(id, { id, role, kind: "DATASET", name, fields: [] }).get(id)!;
  }

  const result = table("target", target ?? "Result");
  for (const name of inputs) table("cause", name);
  const outputs = [...columns, ...(rowInputs.length ? [{ name: null, expressions: [], inputs: rowInputs }] : [])];
  const strands = outputs.flatMap(({ name, expressions, inputs: read }, index) => {
    // A query may give two columns one name.
    const repeated = result.fields.some((field) => field.name === name);
    const to = fieldId(result, name) + (repeated ? `-${index + 1}` : "");
    result.fields.push({ id: to, name });
    return read.map(({ dataset, column, flows, conditions }) => ({
      from: fieldIn(table("cause", dataset), column),
      to,
      flows,
      expressions,
      conditions,
    }));
  });
  return { tables: [...tables.values()], strands };
}
