// Small statements that several views make.
import { Fragment, type ReactNode } from "react";
import type { OriginsFragment } from "../generated";
import { Few } from "../lists/List";
import { ColumnLink } from "./links";
import { Hidden } from "./States";
import { ago, count, moment } from "./text";

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={moment(at)}>
      {ago(at)}
    </time>
  );
}

/** Names with their values. One without a value is left out. */
export function Facts({ of, className }: { of: Record<string, ReactNode>; className?: string }) {
  const facts = Object.entries(of).filter(([, fact]) => fact);
  return (
    facts.length > 0 && (
      <dl className={className}>
        {facts.map(([name, fact]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </Fragment>
        ))}
      </dl>
    )
  );
}

export function OriginList({ origins: { columns, complete, restricted } }: { origins: OriginsFragment }) {
  return (
    <span className="line">
      <Few>
        {columns.map((column) => (
          <ColumnLink key={column.id} column={column} />
        ))}
      </Few>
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

export function Owners({ owners }: { owners: readonly { name: string; email: string | null }[] }) {
  if (!owners.length) return <span className="muted">Nobody is named</span>;
  return (
    <Few>
      {owners.map(({ name, email }) => (
        <span key={`${name} ${email}`} className="owner">
          {name}
          {email && email !== name && <small> {email}</small>}
        </span>
      ))}
    </Few>
  );
}

/** Pieces of SQL, one below the other. The API ends a list that it cut short with a lone `…`. */
export function Expressions({ of }: { of: readonly string[] }) {
  return (
    <span className="expressions">
      {[...new Set(of)].map((text) =>
        text === "…" ? <small key={text}>There are more, which were not kept.</small> : <code key={text}>{text}</code>,
      )}
    </span>
  );
}

export const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export function Value({ value }: { value: unknown }) {
  if (value === null || value === undefined) return <span className="muted">No value</span>;
  return <span className="value">{textOf(value)}</span>;
}
