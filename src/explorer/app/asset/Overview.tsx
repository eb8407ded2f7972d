import { useQuery } from "@apollo/client/react";
import { Fragment, type ReactNode } from "react";
import type { NeighboursFragment, OverviewQuery } from "../generated";
import { assetAddress, Link } from "../shell/router";
import { AssetLink } from "../ui/AssetLink";
import { Freshness, Tags } from "../ui/Facts";
import { Runs } from "../ui/Runs";
import { Hidden, Pending } from "../ui/States";
import { number, words } from "../ui/text";
import { OVERVIEW } from "./queries";

type Asset = Extract<OverviewQuery["node"], { upstream: unknown }>;

function factsOf(asset: Asset): Record<string, ReactNode> {
  switch (asset.__typename) {
    case "Dataset":
      return {
        Rows: asset.rowCount !== null && number(asset.rowCount),
        Version: asset.version?.number,
        Synced: <Freshness at={asset.lastSyncAt} />,
      };
    case "Credential":
      return { Service: asset.service, Type: words(asset.credentialType), Schedule: asset.syncSchedule };
    case "ObjectType":
      return { Objects: number(asset.objectCount), "Primary key": asset.primaryKey.name };
    case "Dashboard":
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

export default function Overview({ id }: { id: string }) {
  const result = useQuery(OVERVIEW, { variables: { id } });
  const asset = result.data?.node;
  if (!asset || !("upstream" in asset)) return <Pending of={result} />;
  const facts = Object.entries({ Description: asset.description, ...factsOf(asset) }).filter(([, fact]) => fact);
  const runs = "runs" in asset ? asset.runs : "pipelineRuns" in asset && asset.pipelineRuns;
  return (
    <div className="scroll">
      <div className="page halves">
        <div className="stack sections">
          <section className="stack">
            <h2>About</h2>
            {facts.length ? (
              <dl className="box padded">
                {facts.map(([name, fact]) => (
                  <Fragment key={name}>
                    <dt>{name}</dt>
                    <dd>{fact}</dd>
                  </Fragment>
                ))}
              </dl>
            ) : (
              <p className="box padded muted">It has no description.</p>
            )}
          </section>
          {"columns" in asset && (
            <Fields
              title="Columns"
              fields={asset.columns.map(({ name, dataType, markings }) => ({
                name,
                type: dataType,
                markings,
                to: assetAddress(id, "fields", { field: name }),
              }))}
            />
          )}
          {"properties" in asset && (
            <Fields
              title="Properties"
              fields={asset.properties.map((each) => ({ ...each, type: each.propertyType }))}
            />
          )}
        </div>
        <div className="stack sections">
          <Neighbours title="Reads" id={id} {...asset.upstream} />
          <Neighbours title="Read by" id={id} {...asset.downstream} />
          {runs && (
            <section className="stack">
              <h2>Latest runs</h2>
              <Runs runs={runs.nodes} />
            </section>
          )}
        </div>
      </div>
    </div>
  );
}

interface Field {
  name: string;
  type: string | null;
  markings: string[];
  to?: string;
}

function Fields({ title, fields }: { title: string; fields: Field[] }) {
  if (!fields.length) return null;
  return (
    <section className="stack">
      <h2>
        {title} <small>{number(fields.length)}</small>
      </h2>
      <div className="box">
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th>{fields.some(({ type }) => type) && "Type"}</th>
              <th>{fields.some(({ markings }) => markings.length) && "Markings"}</th>
            </tr>
          </thead>
          <tbody>
            {fields.map(({ name, type, markings, to }) => (
              <tr key={name}>
                <td>
                  {to ? (
                    <Link className="link" to={to}>
                      {name}
                    </Link>
                  ) : (
                    name
                  )}
                </td>
                <td className="muted">{type?.toLowerCase()}</td>
                <td>
                  <span className="line">
                    <Tags tags={markings} tone="warn" />
                  </span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Neighbours({ title, id, nodes, totalCount, restricted }: { title: string; id: string } & NeighboursFragment) {
  if (!totalCount && !restricted) return null;
  return (
    <section className="stack">
      <h2>{title}</h2>
      <div className="box padded stack">
        {nodes.map((asset) => (
          <AssetLink key={asset.id} asset={asset} tab="overview" />
        ))}
        {totalCount > nodes.length && (
          <Link className="link" to={assetAddress(id, "graph")}>
            + {number(totalCount - nodes.length)} more
          </Link>
        )}
        {restricted > 0 && <Hidden>{number(restricted)} hidden</Hidden>}
      </div>
    </section>
  );
}
