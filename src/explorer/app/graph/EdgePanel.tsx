import { useQuery } from "@apollo/client/react";
import { select } from "../canvas/Canvas";
import type { AccountFragment, ColumnMappingFragment } from "../generated";
import { AssetLink } from "../ui/AssetLink";
import { Time } from "../ui/Facts";
import { Panel } from "../ui/Panel";
import { Sql } from "../ui/Sql";
import { Hidden, Pending } from "../ui/States";
import { count, words } from "../ui/text";
import type { Asset } from "./folding";
import { EDGE } from "./queries";

interface Props {
  source: Asset;
  target: Asset;
  hiddenSteps: number;
  asOf: string | null;
}

export function EdgePanel(edge: Props) {
  return (
    <Panel title="Edge" onClose={() => select(null)}>
      <dl className="ends">
        <dt>From</dt>
        <dd>
          <AssetLink asset={edge.source} />
        </dd>
        <dt>To</dt>
        <dd>
          <AssetLink asset={edge.target} />
        </dd>
      </dl>
      {edge.hiddenSteps ? (
        <Hidden>It passes through {count(edge.hiddenSteps, "step")} hidden from you.</Hidden>
      ) : (
        <Details {...edge} />
      )}
    </Panel>
  );
}

function Details({ source, target, asOf }: Props) {
  // An edge is reached by one hop from either end. The end with fewer neighbours gives the smaller answer.
  const [inputs, readers] = [target.upstream, source.downstream].map((side) => side.totalCount + side.restricted) as [
    number,
    number,
  ];
  const hop = inputs <= readers ? { id: target.id, up: 1, down: 0 } : { id: source.id, up: 0, down: 1 };
  const result = useQuery(EDGE, { variables: { ...hop, asOf, limit: Math.min(inputs, readers) + 1 } });
  const node = result.data?.node;
  if (!node || !("lineage" in node)) return <Pending of={result} />;
  const edge = node.lineage.edges.find((each) => each.source.id === source.id && each.target.id === target.id);
  if (!edge) return <p className="muted">This edge has just been removed.</p>;
  return (
    <>
      {edge.derivations.map((derivation) => (
        <Account key={`${derivation.capture} ${derivation.origin}`} {...derivation} />
      ))}
      {edge.columns.length > 0 && <Mappings columns={edge.columns} />}
    </>
  );
}

function Account({
  capture,
  origin,
  pipeline,
  sql,
  description,
  columnsKnown,
  problems,
  updatedAt,
  updatedBy,
}: AccountFragment) {
  return (
    <section className="stack">
      <div className="line">
        <span className="tag">{words(capture)}</span>
        <span className="value">{origin}</span>
        <small>
          changed <Time at={updatedAt} /> {updatedBy && `by ${updatedBy}`}
        </small>
      </div>
      {pipeline && <AssetLink asset={pipeline} tab="overview" />}
      {description && <p>{description}</p>}
      {sql && <Sql text={sql} />}
      {!columnsKnown && capture !== "SYNC" && <p className="note">Its column lineage is not complete.</p>}
      {problems.map(({ message }) => (
        <p key={message} className="note">
          {message}
        </p>
      ))}
    </section>
  );
}

function Mappings({ columns }: { columns: ColumnMappingFragment[] }) {
  return (
    <table aria-label="Column mappings">
      <thead>
        <tr>
          <th>Column</th>
          <th>Feeds</th>
          <th>How</th>
        </tr>
      </thead>
      <tbody>
        {columns.map(({ source, target, targetProperty, flows, expression }) => {
          const fed = target ?? targetProperty;
          return (
            <tr key={`${source.id} ${fed?.id}`} title={expression ?? undefined}>
              <td>
                <code>{source.name}</code>
              </td>
              <td>
                {fed ? (
                  <code>{fed.name}</code>
                ) : (
                  <small>
                    <i>all rows</i>
                  </small>
                )}
              </td>
              <td>
                <small>{flows.map(words).join(", ")}</small>
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
