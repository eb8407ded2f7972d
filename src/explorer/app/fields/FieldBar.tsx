import type { ReactNode } from "react";
import { Expressions, Facts, Tags } from "../ui/Facts";
import { CloseButton, useClosing } from "../ui/Panel";
import { words } from "../ui/text";
import { formulasOf } from "./formulas";
import type { Field, FieldLineage, Table } from "./tables";

interface Props {
  lineage: FieldLineage;
  table: Table;
  field: Field;
  onClose: () => void;
  actions?: ReactNode;
  /** Tells how the field is made, in place of the strands that are drawn. */
  facts?: ReactNode;
}

/** The selected field. It lies below the tables, so that selecting moves none of them. */
export function FieldBar({ lineage, table, field, onClose, actions, facts }: Props) {
  const close = useClosing(field.id, onClose);
  const names = new Map(
    lineage.tables.flatMap(({ name, fields }) => fields.map((own) => [own.id, `${name}.${own.name}`])),
  );
  const arriving = facts ? [] : lineage.strands.filter(({ to }) => to === field.id);
  const formulas =
    field.name === null ? [] : formulasOf(arriving.map((strand) => ({ ...strand, source: names.get(strand.from)! })));
  const conditions = lineage.strands.flatMap((strand) =>
    strand.from === field.id || strand.to === field.id ? strand.conditions : [],
  );
  return (
    <aside className="field-bar" aria-label="Selected field">
      <h2>
        <span className="muted">{table.name} · </span>
        {field.name ?? "all rows"}
      </h2>
      <div className="line">
        {actions}
        <CloseButton close={close} />
      </div>
      {facts}
      <Facts
        of={{
          "Made by": arriving.length > 0 && (
            <span className="line">
              <Expressions of={formulas} />
              <Tags tags={[...new Set(arriving.flatMap(({ flows }) => flows))].map(words)} />
            </span>
          ),
          Conditions: conditions.length > 0 && <Expressions of={conditions} />,
        }}
      />
    </aside>
  );
}
