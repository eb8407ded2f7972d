import { having, useAnswer } from "../api/answers";
import { ColumnChoice, useColumnChoice } from "../fields/ColumnChoice";
import type { AffectedPageFragment, Effect, ReachFragment } from "../generated";
import { Few, Items, List } from "../lists/List";
import { pageOf, useListing } from "../lists/listing";
import { useAsOf } from "../time/asOf";
import { Today } from "../time/Today";
import { Facts, Owners, Tags } from "../ui/Facts";
import { AssetLink } from "../ui/links";
import { Answered, Empty } from "../ui/States";
import { Table } from "../ui/Table";
import { count, number, words } from "../ui/text";
import { Status, type Tone, Verdict } from "../ui/Verdict";
import { GAPS } from "./completeness";
import { Download } from "./Download";
import { AFFECTED, IMPACT } from "./queries";
import { WhatIf } from "./WhatIf";

const EFFECTS: Record<Effect, { tone: Tone; label: string }> = {
  VALUES: { tone: "bad", label: "Values change" },
  ROWS: { tone: "warn", label: "Rows change" },
  UNKNOWN: { tone: "unknown", label: "May change" },
  REFERENCE: { tone: "warn", label: "Names it" },
};

interface Subject {
  id: string;
  name: string;
}

export default function ImpactView({ id, name }: Subject) {
  const choice = useColumnChoice(id);
  const column = choice.data?.column;
  const subject = column ? { id: column.id, name: `${name}.${column.name}` } : { id, name };
  return (
    <>
      <div className="toolbar">
        <ColumnChoice label="If this changes" none="The whole dataset" of={choice} />
        <span className="line end">{choice.data && !choice.stale && column !== null && <Download {...subject} />}</span>
      </div>
      <Answered of={choice}>
        {({ names }) =>
          column === null ? (
            <Empty title="There is no such column" />
          ) : (
            <div className="scroll" key={subject.id}>
              <div className="page">
                <Reach {...subject} />
                {column ? (
                  <WhatIf {...column} />
                ) : (
                  !!names?.length && (
                    <p className="muted">
                      Choose a column above to ask what dropping, renaming or retyping it would do.
                    </p>
                  )
                )}
                <Affected id={subject.id} />
              </div>
            </div>
          )
        }
      </Answered>
    </>
  );
}

function Reach({ id, name }: Subject) {
  const answer = useAnswer(IMPACT, { id, asOf: useAsOf() }, ({ node }) => having(node, "impact")?.impact);
  return (
    <Answered of={answer}>
      {({ complete, gaps, restricted, affected: { totalCount }, owners, blindSpots }) => (
        <>
          <div className="stack">
            {complete ? (
              <Verdict
                tone="good"
                title={
                  totalCount
                    ? `Complete: ${name} reaches ${count(totalCount, "asset")}`
                    : `Complete: nothing reads ${name}`
                }
              >
                All the lineage that Headwater has was followed to its end.
              </Verdict>
            ) : (
              <Verdict
                tone="warn"
                title={
                  totalCount
                    ? `Not complete: ${name} reaches ${count(totalCount, "asset")} that you can see, and the list has gaps`
                    : `Not complete: could not tell what reads ${name}`
                }
              >
                {gaps.map((gap) => (
                  <p key={gap}>
                    {gap === "HIDDEN" && restricted
                      ? `${number(restricted)} more ${restricted === 1 ? "is" : "are"} hidden from you.`
                      : GAPS[gap]}
                  </p>
                ))}
              </Verdict>
            )}
            <Facts
              of={{
                "Owners to tell": totalCount > 0 && (
                  <span className="line">
                    <Owners owners={owners} /> <Today />
                  </span>
                ),
              }}
            />
          </div>
          <BlindSpots spots={blindSpots} />
        </>
      )}
    </Answered>
  );
}

function BlindSpots({ spots }: { spots: ReachFragment["blindSpots"] }) {
  const listing = useListing(5, "spots");
  const page = pageOf(listing, spots, ({ asset, origin, message }) => [asset?.name, origin, message].join(" "));
  return (
    <List title="Blind spots" listing={listing} of={page} filtered>
      {(shown) => (
        <Items of={shown}>
          {({ asset, origin, span, message }) => (
            <>
              {asset && <AssetLink asset={asset} />}
              <span className="value">{message}</span>
              {origin && (
                <small className="value">
                  In {origin}
                  {span && `, line ${span.line}`}
                </small>
              )}
            </>
          )}
        </Items>
      )}
    </List>
  );
}

function Affected({ id }: { id: string }) {
  const listing = useListing(100);
  const variables = { id, asOf: useAsOf(), search: listing.search, ...listing.page };
  const page = useAnswer(AFFECTED, variables, ({ node }) => having(node, "impact")?.impact.affected);
  return (
    <List title="Affected" listing={listing} of={page} filtered empty="None is known.">
      {(lines) => (
        <Table
          label="Table of affected assets"
          columns={["Asset", { name: "Hops", figure: true }, "Effect", "Through", "Fields", "Owners"]}
        >
          {lines.map((line) => (
            <Line key={line.asset.id} {...line} />
          ))}
        </Table>
      )}
    </List>
  );
}

function Line({ asset, depth, effect, flows, columns, properties }: AffectedPageFragment["affected"]["nodes"][number]) {
  return (
    <tr>
      <td className="name">
        <span className="line">
          <AssetLink asset={asset} />
          <Tags tags={asset.tags} />
        </span>
      </td>
      <td className="figure">{depth}</td>
      <td>
        <Status tone={EFFECTS[effect].tone}>{EFFECTS[effect].label}</Status>
      </td>
      <td className="muted words">{flows.map(words).join(", ")}</td>
      <td>
        <Few>
          {[...columns, ...properties].map(({ name }) => (
            <span key={name} className="chip">
              {name}
            </span>
          ))}
        </Few>
      </td>
      <td className="muted words">{asset.owners.map(({ name }) => name).join(", ")}</td>
    </tr>
  );
}
