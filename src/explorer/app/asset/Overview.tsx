import type { ReactNode } from "react";
import { having, useAnswer } from "../api/answers";
import type { OverviewQuery, RunLineFragment } from "../generated";
import { List } from "../lists/List";
import { type Page, useListing } from "../lists/listing";
import { assetAddress, Link } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { Today } from "../time/Today";
import { Trust, useTrust } from "../trust/Trust";
import { Facts, Owners, Time } from "../ui/Facts";
import { Runs } from "../ui/Runs";
import { Section } from "../ui/Section";
import { Answered } from "../ui/States";
import { number, words } from "../ui/text";
import { Checks, Columns, Use } from "./DatasetParts";
import { Neighbours } from "./Neighbours";
import { OVERVIEW, RUNS } from "./queries";
import { HiddenLinks, LinkTypes, Properties } from "./TypeParts";

export type Asset = Extract<OverviewQuery["node"], { owners: unknown }>;

function factsOf(asset: Asset): Record<string, ReactNode> {
  switch (asset.__typename) {
    case "Credential":
      return { Service: asset.service, Type: words(asset.credentialType), Schedule: asset.syncSchedule };
    case "ObjectType":
      return { Objects: number(asset.objectCount), "Primary key": asset.primaryKey.name };
    case "Dataset":
      return { Synced: asset.lastSyncAt && <Time at={asset.lastSyncAt} /> };
    case "Dashboard":
    case "Pipeline":
      // Anyone who reports lineage can set this, so only a web address becomes a link.
      return {
        Address: /^https?:\/\//i.test(asset.url ?? "") ? (
          <a href={asset.url!} rel="noreferrer">
            {asset.url}
          </a>
        ) : (
          asset.url
        ),
      };
    default:
      return {};
  }
}

function About({ asset }: { asset: Asset }) {
  const asOf = useAsOf();
  const present = { Description: asset.description, Owners: <Owners owners={asset.owners} />, ...factsOf(asset) };
  const marked = Object.entries(present).map(([name, fact]) => [
    name,
    fact && (
      <span className="line value">
        {fact} <Today />
      </span>
    ),
  ]);
  const version = asset.__typename === "Dataset" ? asset.version : undefined;
  const stored = {
    Rows: typeof version?.rowCount === "number" && number(version.rowCount),
    Version: version ? (
      <>
        <Link to={assetAddress(asset.id, "versions", { version: String(version.number) })}>{version.number}</Link>, made{" "}
        <Time at={version.createdAt} />
      </>
    ) : (
      version === null && (asOf ? "It had none at that time" : "None: only its lineage is known")
    ),
  };
  return (
    <Section title="About">
      <Facts className="box padded" of={{ ...Object.fromEntries(marked), ...stored }} />
    </Section>
  );
}

export default function Overview({ id }: { id: string }) {
  const answer = useAnswer(OVERVIEW, { id, asOf: useAsOf() }, ({ node }) => having(node, "owners"));
  const [trust, inputs, readers] = [useTrust(id), useListing(10, "reads"), useListing(10, "readers")];
  return (
    <Answered of={answer}>
      {(asset) => (
        <div className="scroll">
          <div className="page halves">
            <div className="stack sections">
              <About asset={asset} />
              <Trust of={trust} />
              {asset.__typename === "Dataset" && (
                <>
                  <Columns dataset={asset} />
                  <Checks dataset={asset} />
                </>
              )}
              {asset.__typename === "ObjectType" && (
                <>
                  <LinkTypes type={asset} />
                  <HiddenLinks {...asset} />
                  <Properties type={asset} />
                </>
              )}
            </div>
            <div className="stack sections">
              <Neighbours id={id} side="upstream" listing={inputs} tab="overview" />
              <Neighbours id={id} side="downstream" listing={readers} tab="overview" />
              {asset.__typename === "Dataset" && <Use dataset={asset} />}
              {(asset.__typename === "Dataset" || asset.__typename === "Pipeline") && <LatestRuns id={id} />}
            </div>
          </div>
        </div>
      )}
    </Answered>
  );
}

function LatestRuns({ id }: { id: string }) {
  const listing = useListing(5, "runs");
  const page = useAnswer(
    RUNS,
    { id, ...listing.page },
    ({ node }): Page<RunLineFragment> | undefined =>
      having(node, "runs")?.runs ?? having(node, "pipelineRuns")?.pipelineRuns,
  );
  return (
    <List title="Runs" today listing={listing} of={page} empty="None that you can see.">
      {(runs) => <Runs runs={runs} besides={id} />}
    </List>
  );
}
