import { useQuery } from "@apollo/client/react";
import { useCallback, useMemo } from "react";
import { assetAddress, Link, setParams, useParams } from "../shell/router";
import { Icon } from "../ui/Icon";
import { Empty, Hidden, Pending } from "../ui/States";
import { count } from "../ui/text";
import { TimePicker, useAsOf } from "../ui/TimePicker";
import { around, type Dataset } from "./around";
import { FieldBar, FieldOrigins } from "./FieldBar";
import { FieldMap, StrandLegend } from "./FieldMap";
import { FIELDS } from "./queries";

const TABLES_A_SIDE = 40;
const TITLES = { cause: "Cause", target: "Target", impact: "Impact" };

export default function FieldsView({ id }: { id: string }) {
  const asOf = useAsOf();
  // Not cached: normalising some thousand columns takes longer than fetching them.
  const result = useQuery(FIELDS, {
    variables: { id, asOf, limit: TABLES_A_SIDE + 1 },
    fetchPolicy: "no-cache",
    nextFetchPolicy: "no-cache",
  });
  const node = result.data?.node;
  const dataset = node && "causes" in node ? node : undefined;
  const hops = dataset ? [dataset.causes, dataset.impacts] : [];
  const hidden = hops.reduce((sum, { restricted }) => sum + restricted, 0);
  return (
    <>
      <div className="toolbar">
        <TimePicker />
        <span className="line end">
          {hidden > 0 && <Hidden>{count(hidden, "neighbour")} hidden from you</Hidden>}
          {hops.some(({ truncatedBy }) => truncatedBy === "LIMIT") && (
            <span>Cut off at {TABLES_A_SIDE} tables a side</span>
          )}
          <StrandLegend />
        </span>
      </div>
      {dataset ? <Fields dataset={dataset} asOf={asOf} /> : <Pending of={result} />}
    </>
  );
}

function Fields({ dataset, asOf }: { dataset: Dataset; asOf: string | null }) {
  const params = useParams();
  const lineage = useMemo(() => around(dataset), [dataset]);
  const own = lineage.tables[0]!.fields;
  // A field of the target goes by its name, which the impact view and links from elsewhere understand too.
  const selected = own.find(({ name }) => name !== null && name === params.get("field"))?.id ?? params.get("select");
  const table = lineage.tables.find(({ fields }) => fields.some(({ id }) => id === selected));
  const field = table?.fields.find(({ id }) => id === selected);
  const pinned = !!field && params.has("pin");
  const onSelect = useCallback(
    (id: string | null) => {
      const name = own.find((each) => each.id === id)?.name;
      setParams({ field: name, select: name ? null : id, ...(!id && { pin: null }) });
    },
    [own],
  );
  if (!own.length)
    return <Empty title="No columns are known">Sync this dataset, or import the SQL that makes it.</Empty>;
  const column =
    table?.assetId && table.id.includes("_ds-") && field?.name ? { id: table.assetId, name: field.name } : undefined;
  return (
    <>
      <div className="scroll">
        <FieldMap lineage={lineage} titles={TITLES} selected={field?.id ?? null} pinned={pinned} onSelect={onSelect} />
      </div>
      {table && field && (
        <FieldBar
          lineage={lineage}
          table={table}
          field={field}
          onClose={() => onSelect(null)}
          actions={
            <>
              <button className="button" aria-pressed={pinned} onClick={() => setParams({ pin: pinned ? null : "1" })}>
                <Icon name="pin" /> Pin
              </button>
              {column && (
                <Link className="button" to={assetAddress(column.id, "impact", { field: column.name })}>
                  Its impact
                </Link>
              )}
            </>
          }
        >
          {column && <FieldOrigins {...column} asOf={asOf} />}
        </FieldBar>
      )}
    </>
  );
}
