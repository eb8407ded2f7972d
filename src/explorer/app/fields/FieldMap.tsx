import { type CSSProperties, Fragment, type KeyboardEvent, memo, useEffect, useMemo, useState } from "react";
import { assetAddress, Link } from "../shell/router";
import { abbreviations } from "../ui/abbreviate";
import { Icon } from "../ui/Icon";
import { KindIcon } from "../ui/kinds";
import { count } from "../ui/text";
import { arrange, type Arrangement, HEAD, type Placed, ROW } from "./arrange";
import "./fields.css";
import { type Field, type FieldLineage, type Role, type Strand, styleOf } from "./tables";

interface Props {
  lineage: FieldLineage;
  titles: Partial<Record<Role, string>>;
  /** What a side without tables says. */
  none?: Partial<Record<Role, string>>;
  selected: string | null;
  /** The field whose neighbours alone are shown. */
  pinned?: string | null;
  onSelect: (id: string | null) => void;
}

/** How many characters of its name a table's head has room for, and how many at the end of a field's always show. */
const NAME_ROOM = 38;
const TAIL = 10;
const PAGE = 15;

/** Moves the focus between the fields of one role. */
function step(event: KeyboardEvent<HTMLElement>) {
  const by = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity }[event.key];
  if (!by) return;
  event.preventDefault();
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>(".field")];
  rows[Math.max(0, Math.min(rows.indexOf(event.target as HTMLElement) + by, rows.length - 1))]?.focus();
}

export function FieldMap({ lineage, titles, none, selected, pinned = null, onSelect }: Props) {
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  const arrangement = useMemo(() => arrange(lineage, pinned, unfolded), [lineage, pinned, unfolded]);
  const lit = arrangement.strands.filter(({ from, to }) => from === selected || to === selected);
  const neighbours = new Set(lit.flatMap(({ from, to }) => [from, to]));
  const shortName = useMemo(
    () =>
      abbreviations(
        lineage.tables.map(({ name }) => name),
        NAME_ROOM,
      ),
    [lineage],
  );
  const roles = Object.keys(titles) as Role[];
  const sizes = { "--row": `${ROW}px`, "--head": `${HEAD}px`, "--height": `${arrangement.height}px` } as CSSProperties;

  useEffect(() => {
    if (selected) document.getElementById(selected)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [selected, pinned]);

  return (
    <div className="field-map" style={sizes} data-selecting={selected !== null}>
      {roles.map((role, index) => (
        <Fragment key={role}>
          {index > 0 && (
            <div className="gutter" aria-hidden>
              <Strands arrangement={arrangement} strands={arrangement.strands} into={role} />
              <Strands arrangement={arrangement} strands={lit} into={role} lit />
            </div>
          )}
          <div className="role" role="group" aria-label={titles[role]} onKeyDown={step}>
            <p className="caption">{titles[role]}</p>
            <div className="tables">
              {!arrangement.columns[role].length && <p className="none">{none?.[role] ?? "None"}</p>}
              {arrangement.columns[role].map((placed) => (
                <div
                  key={placed.table.id}
                  id={placed.table.id}
                  className="table"
                  data-role={role}
                  style={{ top: placed.top }}
                >
                  <Head
                    {...placed}
                    label={shortName(placed.table.name)}
                    followed={placed.fields.find(({ id }) => id === selected || neighbours.has(id))?.name}
                  />
                  {placed.fields.map((field, place) => (
                    <Row
                      key={field.id}
                      field={field}
                      state={field.id === selected ? "selected" : neighbours.has(field.id) ? "lit" : undefined}
                      first={place === 0}
                      onSelect={onSelect}
                    />
                  ))}
                  {placed.folded > 0 && (
                    <button
                      className="field unfold"
                      onClick={() => setUnfolded(new Set([...unfolded, placed.table.id]))}
                    >
                      + {count(placed.folded, "unrelated field")}
                    </button>
                  )}
                </div>
              ))}
            </div>
          </div>
        </Fragment>
      ))}
    </div>
  );
}

interface HeadProps {
  label: string;
  /** The field that is selected or lit in it, which stays selected where its chevron leads. */
  followed: string | null | undefined;
}

function Head({ table: { kind, name, role, assetId, partial }, label, followed }: Placed & HeadProps) {
  return (
    <header title={name}>
      <KindIcon kind={kind} />
      <b>{label}</b>
      {partial && (
        <span className="partial" title="Its column lineage is not complete">
          <Icon name="question" />
        </span>
      )}
      {assetId && role !== "target" && (
        <Link
          to={
            kind === "DATASET" || kind === "TIME_SERIES"
              ? assetAddress(assetId, "fields", { field: followed })
              : assetAddress(assetId, "overview")
          }
          aria-label={`Open ${name}`}
        >
          <Icon name="chevron" />
        </Link>
      )}
    </header>
  );
}

interface RowProps extends Pick<Props, "onSelect"> {
  field: Field;
  state: "selected" | "lit" | undefined;
  first: boolean;
}

const Row = memo(function Row({ field: { id, name, type }, state, first, onSelect }: RowProps) {
  const selected = state === "selected";
  return (
    <button
      id={id}
      data-opens={id}
      className="field"
      data-state={state}
      aria-pressed={selected}
      tabIndex={first || selected ? 0 : -1}
      title={name ?? "The whole table: which rows it has"}
      onClick={() => onSelect(selected ? null : id)}
    >
      {name === null ? <i>all rows</i> : <FieldName name={name} />}
      {type && <small className="clip">{type}</small>}
    </button>
  );
});

/** Names often differ only at the end, so it is the middle that gives way. */
function FieldName({ name }: { name: string }) {
  const characters = [...name];
  if (characters.length <= 2 * TAIL) return <code>{name}</code>;
  return (
    <code className="two-ends">
      <span className="clip">{characters.slice(0, -TAIL).join("")}</span>
      {characters.slice(-TAIL).join("")}
    </code>
  );
}

interface StrandsProps {
  arrangement: Arrangement;
  strands: Strand[];
  into: Role;
  lit?: boolean;
}

const Strands = memo(function Strands({ arrangement: { levels, height }, strands, into, lit = false }: StrandsProps) {
  return (
    <svg className={lit ? "lit" : "all"} viewBox={`0 0 100 ${height}`} preserveAspectRatio="none">
      {strands.map((strand) => {
        const [from, to] = [levels.get(strand.from), levels.get(strand.to)];
        return (
          strand.to.startsWith(into) && (
            <path
              key={`${strand.from} ${strand.to}`}
              data-strand={styleOf(strand)}
              d={`M0 ${from}C50 ${from} 50 ${to} 100 ${to}`}
            />
          )
        );
      })}
    </svg>
  );
});

export function StrandLegend() {
  return Object.entries({ value: "Value", join: "Join", filter: "Filter, group or sort" }).map(([style, label]) => (
    <span key={style} className="line">
      <svg width="24" height="8" aria-hidden>
        <path data-strand={style} d="M0 4h24" />
      </svg>
      {label}
    </span>
  ));
}
