import { useQuery } from "@apollo/client/react";
import type { ReactNode } from "react";
import { OriginList, Tags } from "../ui/Facts";
import { Icon } from "../ui/Icon";
import { useEscape } from "../ui/Panel";
import { explain } from "../ui/States";
import { words } from "../ui/text";
import { FIELD_ORIGINS } from "./queries";
import type { Field, FieldLineage, Table } from "./tables";

interface Props {
  lineage: FieldLineage;
  table: Table;
  field: Field;
  onClose: () => void;
  actions?: ReactNode;
  children?: ReactNode;
}

/** The selected field. It lies below the tables, so that selecting moves none of them. */
export function FieldBar({ lineage, table, field, onClose, actions, children }: Props) {
  useEscape(onClose);
  const arriving = lineage.strands.filter(({ to }) => to === field.id);
  const flows = [...new Set(arriving.flatMap((strand) => strand.flows))];
  const expressions = [...new Set(arriving.map(({ expression }) => expression))].filter(Boolean);
  return (
    <aside className="field-bar" aria-label="Selected field">
      <h2>
        <span className="muted">{table.name} · </span>
        {field.name ?? "all rows"}
      </h2>
      <div className="line">
        {actions}
        <button className="button quiet" onClick={onClose} aria-label="Close">
          <Icon name="close" />
        </button>
      </div>
      <dl>
        {flows.length > 0 && (
          <>
            <dt>Made by</dt>
            <dd className="line">
              <Tags tags={flows.map(words)} />
              {expressions.map((expression) => (
                <code key={expression}>{expression}</code>
              ))}
            </dd>
          </>
        )}
        {children}
      </dl>
    </aside>
  );
}

export function FieldOrigins(variables: { id: string; name: string; asOf: string | null }) {
  const { data, error } = useQuery(FIELD_ORIGINS, { variables });
  const column = data?.node && "column" in data.node ? data.node.column : undefined;
  return (
    <>
      <dt>Origins</dt>
      <dd className="line">
        {column ? (
          <OriginList origins={column.origins} />
        ) : (
          <span className="muted">{error ? explain(error) : "…"}</span>
        )}
        {column && <Tags tags={column.markings} tone="warn" />}
      </dd>
    </>
  );
}
