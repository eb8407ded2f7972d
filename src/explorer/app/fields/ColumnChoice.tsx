// The column that a view is about. It is `field` in the address.
import { type Answer, having, useAnswer } from "../api/answers";
import { firstPages } from "../lists/listing";
import { setParams, useParam } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { COLUMN_NAMES } from "./queries";

export interface Choice {
  /** Null for an asset that is no dataset. */
  names: string[] | null;
  /** Undefined if none is chosen, and null if the chosen one does not exist. */
  column: { id: string; name: string } | null | undefined;
}

export function useColumnChoice(id: string): Answer<Choice> {
  const name = useParam("field") ?? "";
  return useAnswer(COLUMN_NAMES, { id, name, asOf: useAsOf() }, ({ node }) => {
    const dataset = having(node, "columns");
    const names = dataset && dataset.columns.map((column) => column.name);
    return node && { names, column: name ? dataset?.column : undefined };
  });
}

export function ColumnChoice({ label, none, of }: { label: string; none: string; of: Answer<Choice> }) {
  const field = useParam("field") ?? "";
  return (
    of.data?.names && (
      <label>
        {label}
        <select
          value={field}
          onChange={({ target }) => setParams({ ...firstPages(), field: target.value || null, select: null })}
        >
          <option value="">{none}</option>
          {[...new Set([...of.data.names, field])].filter(Boolean).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
    )
  );
}
