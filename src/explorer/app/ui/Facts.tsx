// Small statements that several views make.
import type { ColumnNameFragment, OriginsFragment } from "../generated";
import { assetAddress, Link } from "../shell/router";
import { Hidden } from "./States";
import { ago, count, moment, secondsSince } from "./text";

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={moment(at)}>
      {ago(at)}
    </time>
  );
}

export function Freshness({ at }: { at: string | null }) {
  if (!at) return <span className="muted">Lineage only</span>;
  const days = secondsSince(at) / 86400;
  return (
    <span className="status" data-tone={days < 1 ? "good" : days < 7 ? "warn" : "bad"}>
      <Time at={at} />
    </span>
  );
}

export function ColumnLink({ column: { name, dataset } }: { column: ColumnNameFragment }) {
  return (
    <Link className="chip" to={assetAddress(dataset.id, "fields", { field: name })}>
      <span className="muted">{dataset.name}.</span>
      {name}
    </Link>
  );
}

export function OriginList({ origins: { columns, complete, restricted } }: { origins: OriginsFragment }) {
  return (
    <span className="line">
      {columns.map((column) => (
        <ColumnLink key={column.id} column={column} />
      ))}
      {restricted > 0 && <Hidden>{count(restricted, "hidden column")}</Hidden>}
      {!complete && <span className="muted">There may be more: a step has no column lineage.</span>}
    </span>
  );
}

export function Tags({ tags, tone }: { tags: readonly string[]; tone?: "warn" | "bad" }) {
  return tags.map((tag) => (
    <span key={tag} className="tag" data-tone={tone}>
      {tag}
    </span>
  ));
}

export function Value({ value }: { value: unknown }) {
  if (value === null || value === undefined) return <span className="muted">No value</span>;
  return <span className="value">{typeof value === "string" ? value : JSON.stringify(value)}</span>;
}
