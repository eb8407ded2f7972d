import type { Flow } from "../generated";

interface Arrival {
  /** The column that is read, with its table. */
  source: string;
  flows: readonly Flow[];
  expressions: readonly string[];
}

/** Every way in which a column gets its values. A copy has no expression, and must not be lost beside those that do. */
export function formulasOf(arrivals: readonly Arrival[]): string[] {
  const formulas = arrivals.flatMap(({ source, flows, expressions }) => {
    if (expressions.length) return expressions;
    return [flows.length === 1 && flows[0] === "IDENTITY" ? source : `computed from ${source}`];
  });
  return [...new Set(formulas)];
}

export const qualified = ({ name, dataset }: { name: string; dataset: { name: string } }) => `${dataset.name}.${name}`;
