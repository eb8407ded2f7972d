import { useQuery } from "@apollo/client/react";
import type { Effect, Gap, ReachFragment } from "../generated";
import { setParams, useParams } from "../shell/router";
import { AssetLink } from "../ui/AssetLink";
import { Tags } from "../ui/Facts";
import { Pager, useCursor } from "../ui/Pager";
import { Empty, Pending } from "../ui/States";
import { count, number, words } from "../ui/text";
import { Download, reachOf } from "./Download";
import { COLUMNS, IMPACT } from "./queries";

const SHOWN_FIELDS = 8;
const SHOWN_BLIND_SPOTS = 10;

const EFFECTS: Record<Effect, { tone: string; label: string }> = {
  VALUES: { tone: "bad", label: "Values change" },
  ROWS: { tone: "warn", label: "Rows change" },
  UNKNOWN: { tone: "unknown", label: "May change" },
  REFERENCE: { tone: "warn", label: "Names it" },
};

const GAPS: Record<Gap, string> = {
  DEPTH: "The list is cut off at a depth.",
  LIMIT: "The list is cut off at the server's limit.",
  HIDDEN: "Some affected assets are hidden from you.",
  COLUMNS_UNKNOWN: "A step has no column lineage, so all that follows it may change.",
  UNTRACED: "Something that may read this was not understood.",
};

export default function ImpactView({ id, name }: { id: string; name: string }) {
  const field = useParams().get("field") ?? "";
  const result = useQuery(COLUMNS, { variables: { id, name: field } });
  // The picker stays while the next column loads, and with it the keyboard's place.
  const node = (result.data ?? result.previousData)?.node;
  const dataset = node && "columns" in node ? node : undefined;
  const subject =
    field && dataset
      ? dataset.column && { id: dataset.column.id, name: `${name}.${dataset.column.name}` }
      : { id, name };
  return (
    <>
      <div className="toolbar">
        {dataset && (
          <label>
            If this changes
            <select value={field} onChange={({ target }) => setParams({ field: target.value || null, after: null })}>
              <option value="">The whole dataset</option>
              {[...new Set([...dataset.columns.map((column) => column.name), field])].filter(Boolean).map((each) => (
                <option key={each} value={each}>
                  {each}
                </option>
              ))}
            </select>
          </label>
        )}
        <span className="line end">{result.data && subject && <Download {...subject} />}</span>
      </div>
      {!result.data ? (
        <Pending of={result} />
      ) : subject ? (
        <Affected {...subject} />
      ) : (
        <Empty title="There is no such column" />
      )}
    </>
  );
}

function Affected({ id, name }: { id: string; name: string }) {
  const result = useQuery(IMPACT, { variables: { id, first: 100, after: useCursor() } });
  const reach = reachOf(result.data);
  if (!reach) return <Pending of={result} />;
  const { affected, gaps, blindSpots } = reach;
  if (!affected.totalCount && !gaps.length) return <Empty title={`Nothing reads ${name}`} />;
  return (
    <div className="scroll">
      <div className="page">
        <section className="stack">
          <h2>
            {name} reaches {count(affected.totalCount, "asset")}
          </h2>
          {gaps.map((gap) => (
            <p key={gap} className="note">
              {GAPS[gap]}
            </p>
          ))}
          {blindSpots
            .filter((spot) => spot.asset)
            .slice(0, SHOWN_BLIND_SPOTS)
            .map(({ asset, origin, span, message }, place) => (
              <p key={place} className="note">
                {asset && <AssetLink asset={asset} />} {origin && `(${origin}${span ? `:${span.line}` : ""})`} {message}
              </p>
            ))}
          <div className="box">
            <table>
              <thead>
                <tr>
                  <th>Asset</th>
                  <th className="figure">Hops</th>
                  <th>Effect</th>
                  <th>Through</th>
                  <th>Fields</th>
                </tr>
              </thead>
              <tbody>
                {affected.nodes.map((each) => (
                  <Line key={each.asset.id} {...each} />
                ))}
              </tbody>
            </table>
            <Pager page={affected} />
          </div>
        </section>
      </div>
    </div>
  );
}

function Line({ asset, depth, effect, flows, columns, properties }: ReachFragment["affected"]["nodes"][number]) {
  const fields = [...columns, ...properties];
  return (
    <tr>
      <td className="wide">
        <span className="line">
          <AssetLink asset={asset} />
          <Tags tags={asset.tags} />
        </span>
      </td>
      <td className="figure">{depth}</td>
      <td>
        <span className="status" data-tone={EFFECTS[effect].tone}>
          {EFFECTS[effect].label}
        </span>
      </td>
      <td className="muted whole-words">{flows.map(words).join(", ")}</td>
      <td>
        <span className="line">
          {fields.slice(0, SHOWN_FIELDS).map((field) => (
            <span key={field.id} className="chip">
              {field.name}
            </span>
          ))}
          {fields.length > SHOWN_FIELDS && <small>+ {number(fields.length - SHOWN_FIELDS)} more</small>}
        </span>
      </td>
    </tr>
  );
}
