import { type CSSProperties, Fragment, type KeyboardEvent, memo, useEffect, useMemo, useState } from "react";
import { assetAddress, Link } from "../shell/router";
import { Icon } from "../ui/Icon";
import { KindIcon } from "../ui/kinds";
import { count } from "../ui/text";
import { arrange, type Arrangement, HEAD, type Placed, ROW } from "./arrange";
import "./fields.css";
import { type Field, type FieldLineage, type Role, type Strand, styleOf } from "./tables";

interface Props {
  lineage: FieldLineage;
  titles: Partial<Record<Role, string>>;
  selected: string | null;
  pinned?: boolean;
  onSelect: (id: string | null) => void;
}

/** Up and down move between the fields of one role. */
function step(event: KeyboardEvent<HTMLElement>) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>(".field")];
  rows[rows.indexOf(event.target as HTMLElement) + by]?.focus();
}

export function FieldMap({ lineage, titles, selected, pinned = false, onSelect }: Props) {
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  const pin = pinned ? selected : null;
  const arrangement = useMemo(() => arrange(lineage, pin, unfolded), [lineage, pin, unfolded]);
  const lit = arrangement.strands.filter(({ from, to }) => from === selected || to === selected);
  const neighbours = new Set(lit.flatMap(({ from, to }) => [from, to]));
  const roles = Object.keys(titles) as Role[];
  const sizes = { "--row": `${ROW}px`, "--head": `${HEAD}px`, "--height": `${arrangement.height}px` } as CSSProperties;

  useEffect(() => {
    if (selected) document.getElementById(selected)?.scrollIntoView({ block: "nearest" });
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
          <section aria-label={titles[role]} onKeyDown={step}>
            <h3>{titles[role]}</h3>
            <div className="tables">
              {!arrangement.columns[role].length && <p className="none">None</p>}
              {arrangement.columns[role].map((placed) => (
                <div
                  key={placed.table.id}
                  id={placed.table.id}
                  className="table"
                  data-role={role}
                  style={{ top: placed.top }}
                >
                  <Head {...placed} />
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
          </section>
        </Fragment>
      ))}
    </div>
  );
}

function Head({ table: { kind, name, role, assetId } }: Placed) {
  return (
    <header title={name}>
      <KindIcon kind={kind} />
      <b className="clip">{name}</b>
      {assetId && role !== "target" && (
        <Link
          to={assetAddress(assetId, kind === "DATASET" || kind === "TIME_SERIES" ? "fields" : "overview")}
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
      className="field"
      data-state={state}
      aria-pressed={selected}
      tabIndex={first || selected ? 0 : -1}
      title={name ?? "The whole table: which rows it has"}
      onClick={() => onSelect(selected ? null : id)}
    >
      {name === null ? <i>all rows</i> : <code className="clip">{name}</code>}
      {type && <small className="clip">{type}</small>}
    </button>
  );
});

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
