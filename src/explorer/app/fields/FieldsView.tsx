import { type ReactNode, useCallback, useMemo } from "react";
import { having, useAnswer } from "../api/answers";
import type { HopFragment } from "../generated";
import { GAPS } from "../impact/completeness";
import { Filter, Pager } from "../lists/List";
import { firstPages, useListing } from "../lists/listing";
import { assetAddress, Link, setParams, useParam, useParams } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { Icon } from "../ui/Icon";
import { Answered, Empty, Hidden } from "../ui/States";
import { count } from "../ui/text";
import { around, aroundColumn, type Dataset, type Pinned } from "./around";
import { ColumnFacts } from "./ColumnFacts";
import { FieldBar } from "./FieldBar";
import { FieldMap, StrandLegend } from "./FieldMap";
import { FIELDS, PINNED } from "./queries";
import { type FieldLineage, narrowed, type Role } from "./tables";

const TABLES_A_SIDE = 40;
const TITLES = { cause: "Cause", target: "Target", impact: "Impact" };

const noneOf = ({ restricted }: { restricted: number }) => (restricted ? "None that you can see" : "None is known");

export default function FieldsView({ id }: { id: string }) {
  const asOf = useAsOf();
  const answer = useAnswer(FIELDS, { id, asOf, limit: TABLES_A_SIDE + 1 }, ({ node }) => having(node, "causes"));
  const listing = useListing(0);
  return (
    <>
      <div className="toolbar">
        <Filter label="Filter the fields" text={listing.text} onChange={(text) => listing.go({ cursors: [], text })} />
        <span className="line end">
          <StrandLegend />
        </span>
      </div>
      <Answered of={answer}>{(dataset) => <Fields dataset={dataset} filter={listing.text.trim()} />}</Answered>
    </>
  );
}

function Fields({ dataset, filter }: { dataset: Dataset; filter: string }) {
  const [field, pin, asOf] = [useParam("field"), useParam("pin"), useAsOf()];
  const whole = useMemo(() => around(dataset), [dataset]);
  const [causes, impacts] = [useListing(TABLES_A_SIDE, "causes"), useListing(TABLES_A_SIDE, "impacts")];
  const pages = { first: TABLES_A_SIDE, causesAfter: causes.page.after, impactsAfter: impacts.page.after };
  const isPinned = pin !== null && whole.tables[0]!.fields.some(({ name }) => name !== null && name === field);
  const pinned = useAnswer(
    PINNED,
    isPinned ? { id: dataset.id, name: field!, asOf, ...pages } : null,
    ({ node }) => having(node, "column")?.column,
  );
  const column = pinned.data;
  const lineage = useMemo(() => {
    const all = column ? aroundColumn(dataset, column) : whole;
    return filter ? narrowed(all, filter) : all;
  }, [dataset, column, whole, filter]);

  if (!whole.tables[0]!.fields.length) {
    return asOf ? (
      <Empty title="No columns were known at that time" />
    ) : (
      <Empty title="No columns are known">Sync this dataset, or import the SQL that makes it.</Empty>
    );
  }
  const sides = column ? [column.upstream, column.downstream] : [dataset.causes, dataset.impacts];
  const [cause, impact] = sides.map((side) => (filter ? "None that matches" : noneOf(side)));
  return (
    <Answered of={{ ...pinned, data: pinned.data === null ? null : lineage, stale: isPinned && pinned.stale }}>
      {() => (
        <Tables lineage={lineage} none={{ cause, impact }} pinnedName={column?.name} isPinned={isPinned}>
          {column ? <PinnedGaps column={column} /> : <Gaps dataset={dataset} lineage={lineage} />}
          {column && <Pager title="Cause" listing={causes} page={column.upstream} busy={pinned.stale} />}
          {column && <Pager title="Impact" listing={impacts} page={column.downstream} busy={pinned.stale} />}
        </Tables>
      )}
    </Answered>
  );
}

/** All that the tables around a dataset leave out. */
function Gaps({ dataset: { id, causes, impacts }, lineage }: { dataset: Dataset; lineage: FieldLineage }) {
  const hidden = causes.restricted + impacts.restricted;
  const partial = lineage.tables.filter((table) => table.partial).length;
  const isCut = ({ truncatedBy }: HopFragment) => truncatedBy === "LIMIT";
  return (
    <>
      {(isCut(causes) || isCut(impacts)) && (
        <p className="note">
          Only {TABLES_A_SIDE} tables a side are drawn. Pin a field to see all of its neighbours, or{" "}
          <Link to={assetAddress(id, "overview")}>list all the tables</Link>.
        </p>
      )}
      {partial > 0 && (
        <p className="note">
          Curves may be missing for {count(partial, "table")}, marked with a question mark, whose column lineage is not
          complete.
        </p>
      )}
      {hidden > 0 && <Hidden>{count(hidden, "neighbour")} hidden from you</Hidden>}
    </>
  );
}

function PinnedGaps({ column: { impact, upstream } }: { column: Pinned }) {
  return (
    <>
      {impact.gaps.map(
        (gap) =>
          gap !== "DEPTH" && (
            <p key={gap} className="note">
              {GAPS[gap]}
            </p>
          ),
      )}
      {upstream.restricted > 0 && <Hidden>{count(upstream.restricted, "input")} hidden from you</Hidden>}
    </>
  );
}

interface TablesProps {
  lineage: FieldLineage;
  none: Partial<Record<Role, string>>;
  isPinned: boolean;
  /** The column whose neighbours `lineage` holds, once they have arrived. */
  pinnedName: string | undefined;
  children: ReactNode;
}

function Tables({ lineage, none, isPinned, pinnedName, children }: TablesProps) {
  const params = useParams();
  const own = lineage.tables[0]!.fields;
  // A field of the target goes by its name, which the other views and links from elsewhere understand too.
  const idOf = (name: string | null | undefined) => own.find((field) => field.name !== null && field.name === name)?.id;
  const selected = params.get("select") ?? idOf(params.get("field"));
  const table = lineage.tables.find(({ fields }) => fields.some(({ id }) => id === selected));
  const field = table?.fields.find(({ id }) => id === selected);
  const onSelect = useCallback(
    (id: string | null) => {
      const name = own.find((candidate) => candidate.id === id)?.name;
      // The pin stays on its field while a neighbour is looked at.
      if (id && !name && isPinned) setParams({ select: id });
      else setParams({ ...firstPages(), field: name, select: name ? null : id, ...(!name && { pin: null }) });
    },
    [own, isPinned],
  );
  const column =
    table?.assetId && table.id.includes("_ds-") && field?.name ? { id: table.assetId, name: field.name } : undefined;
  const actions = column && (
    <>
      {table!.role === "target" ? (
        <button
          className="button"
          aria-pressed={isPinned}
          onClick={() => setParams({ ...firstPages(), pin: isPinned ? null : "1" })}
        >
          <Icon name="pin" /> Pin
        </button>
      ) : (
        <Link className="button" to={assetAddress(column.id, "fields", { field: column.name, pin: "1" })}>
          <Icon name="pin" /> Centre and pin
        </Link>
      )}
      <Link className="button" to={assetAddress(column.id, "trace", { field: column.name })}>
        Trace it
      </Link>
      <Link className="button" to={assetAddress(column.id, "impact", { field: column.name })}>
        Its impact
      </Link>
    </>
  );
  return (
    <>
      <div className="notes">{children}</div>
      <div className="scroll">
        <FieldMap
          lineage={lineage}
          titles={TITLES}
          none={none}
          selected={field?.id ?? null}
          pinned={idOf(pinnedName) ?? null}
          onSelect={onSelect}
        />
      </div>
      {table && field && (
        <FieldBar
          lineage={lineage}
          table={table}
          field={field}
          onClose={() => onSelect(null)}
          actions={actions}
          facts={column && <ColumnFacts key={field.id} {...column} />}
        />
      )}
    </>
  );
}
