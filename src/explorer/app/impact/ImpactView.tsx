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
      </div>
      <Answered of={choice}>
        {({ names }) =>
          column === null ? (
            <Empty title="There is no such column" />
          ) : (
            <div className="scroll" key={subject.id}>
              <div className="page">
                <Reach {...subject} isColumn={!!column} />
                {column ? (
                  <WhatIf {...column} />
                ) : (
                  !!names?.length && (
                    <p className="muted">
                      Choose a column above to ask what dropping, renaming or retyping it would do.
                    </p>
                  )
                )}
                <Affected {...subject} isColumn={!!column} />
              </div>
            </div>
          )
        }
      </Answered>
    </>
  );
}

function verdictOf(
  name: string,
  { complete, affected: { totalCount } }: ReachFragment,
  past: boolean,
): { tone: Tone; title: string } {
  const reaches = `${name} ${past ? "reached" : "reaches"} ${count(totalCount, "asset")}`;
  if (!complete) {
    const title = totalCount ? `${reaches}, and the list has gaps` : `could not tell what reads ${name}`;
    return { tone: "warn", title: `Not complete: ${title}` };
  }
  // Before anything was imported, every list is empty and has no gaps.
  if (past && !totalCount) return { tone: "unknown", title: `No reader of ${name} was known at that time` };
  return { tone: "good", title: `Complete: ${totalCount ? reaches : `nothing reads ${name}`}` };
}

function Reach({ id, name, isColumn }: Subject & { isColumn: boolean }) {
  const asOf = useAsOf();
  return (
    <Answered of={useAnswer(IMPACT, { id, asOf }, ({ node }) => having(node, "impact")?.impact)}>
      {(reach) => {
        const { complete, gaps, restricted, affected, owners, blindSpots } = reach;
        return (
          <>
            <div className="stack">
              <Verdict {...verdictOf(name, reach, asOf !== null)}>
                {complete && <p>All the lineage that Headwater {asOf ? "had" : "has"} was followed to its end.</p>}
                {gaps.map((gap) => (
                  <p key={gap}>
                    {gap === "HIDDEN" && restricted
                      ? `${number(restricted)} more ${restricted === 1 ? "is" : "are"} hidden from you.`
                      : GAPS[gap]}
                  </p>
                ))}
                {isColumn && affected.totalCount > 0 && (
                  <p>
                    <b>This is for a change to its values.</b> A drop, rename or retype can break these, and so all that
                    is built on them. Ask below.
                  </p>
                )}
              </Verdict>
              <Facts
                of={{
                  "Their owners": affected.totalCount > 0 && (
                    <span className="line">
                      <Owners owners={owners} /> <Today />
                    </span>
                  ),
                }}
              />
            </div>
            <BlindSpots spots={blindSpots} />
          </>
        );
      }}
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

function Affected({ id, name, isColumn }: Subject & { isColumn: boolean }) {
  const listing = useListing(100);
  const asOf = useAsOf();
  const variables = { id, asOf, search: listing.search, ...listing.page };
  const page = useAnswer(AFFECTED, variables, ({ node }) => having(node, "impact")?.impact.affected);
  return (
    <List
      title={isColumn ? "Affected by its values" : "Affected"}
      actions={<Download id={id} name={name} />}
      listing={listing}
      of={page}
      filtered
      empty="None is known."
    >
      {(lines) => (
        <Table
          label="Table of affected assets"
          columns={[
            "Asset",
            { name: "Hops", figure: true },
            "Effect",
            "Through",
            "Fields",
            asOf ? "Owners, today" : "Owners",
          ]}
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
