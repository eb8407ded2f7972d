import { useAnswer } from "../api/answers";
import { select } from "../canvas/Canvas";
import type { AssetNameFragment, ColumnMappingFragment, DerivedFragment } from "../generated";
import { Items, List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { Link } from "../shell/router";
import { scriptAddress } from "../sql/draft";
import { useAsOf } from "../time/asOf";
import { Expressions, Facts, Time } from "../ui/Facts";
import { AssetLink } from "../ui/links";
import { Panel } from "../ui/Panel";
import { Sql } from "../ui/Sql";
import { Answered, Hidden } from "../ui/States";
import { count, words } from "../ui/text";
import { edgeId, type Shown } from "./folding";
import { EDGE, HAS_SCRIPT } from "./queries";

/** The edge between two assets, which need not be drawn. */
export function EdgePanel({ source, target, shown }: { source: string; target: string; shown: Shown }) {
  const id = `${source}.${target}`;
  const hiddenSteps = shown.edges.find((edge) => edgeId(edge) === id)?.hiddenSteps;
  return (
    <Panel title="Edge" subject={id} onClose={() => select(null)}>
      {hiddenSteps ? (
        <>
          <Ends source={shown.assets.get(source)!} target={shown.assets.get(target)!} />
          <Hidden>It passes through {count(hiddenSteps, "step")} hidden from you.</Hidden>
        </>
      ) : (
        <Details source={source} target={target} />
      )}
    </Panel>
  );
}

function Ends({ source, target }: Record<"source" | "target", AssetNameFragment>) {
  return <Facts className="ends" of={{ From: <AssetLink asset={source} />, To: <AssetLink asset={target} /> }} />;
}

function Details(ends: { source: string; target: string }) {
  const asOf = useAsOf();
  return (
    <Answered
      of={useAnswer(EDGE, { ...ends, asOf }, (data) => data.edge)}
      gone={<p className="muted">There {asOf ? "was no such edge at that time" : "is no such edge now"}.</p>}
    >
      {(edge) => (
        <>
          <Ends {...edge} />
          {edge.derivations.map((derivation, place) => (
            <Derivation key={place} {...derivation} />
          ))}
          <Mappings columns={edge.columns} />
        </>
      )}
    </Answered>
  );
}

function Derivation(derivation: DerivedFragment) {
  const { capture, origin, pipeline, sql, description, columnsKnown, problems, updatedAt, updatedBy } = derivation;
  const script = useAnswer(HAS_SCRIPT, origin && sql ? { origin } : null, (data) => data.script).data;
  return (
    <div className="stack">
      <div className="line">
        <span className="tag">{words(capture)}</span>
        <span className="value">{origin}</span>
        <small>
          changed <Time at={updatedAt} /> {updatedBy && `by ${updatedBy}`}
        </small>
      </div>
      {pipeline && <AssetLink asset={pipeline} tab="overview" />}
      {description && <p className="value">{description}</p>}
      {sql && <Sql text={sql} />}
      {script && (
        <Link className="link" to={scriptAddress(script.origin)}>
          Review an edit of this script
        </Link>
      )}
      {!columnsKnown && capture !== "SYNC" && <p className="note">Its column lineage is not complete.</p>}
      {problems.map(({ message }, place) => (
        <p key={place} className="note">
          {message}
        </p>
      ))}
    </div>
  );
}

const fedBy = ({ target, targetProperty }: ColumnMappingFragment) => (target ?? targetProperty)?.name;

function Mappings({ columns }: { columns: ColumnMappingFragment[] }) {
  const listing = useLocalListing(25);
  const page = pageOf(listing, columns, (mapping) => `${mapping.source.name} ${fedBy(mapping) ?? ""}`);
  return (
    <List title="Column mappings" listing={listing} of={page} filtered>
      {(mappings) => (
        <Items of={mappings}>
          {(mapping) => (
            <>
              <span className="value">
                <code>{mapping.source.name}</code> → {fedBy(mapping) ? <code>{fedBy(mapping)}</code> : <i>all rows</i>}{" "}
                <small>{mapping.flows.map(words).join(", ")}</small>
              </span>
              <Expressions of={[...mapping.expressions, ...mapping.conditions]} />
            </>
          )}
        </Items>
      )}
    </List>
  );
}
