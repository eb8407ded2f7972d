import { useQuery } from "@apollo/client/react";
import type { HomeQuery } from "../generated";
import { VIEWER } from "../shell/queries";
import { assetAddress, Link, useTitle } from "../shell/router";
import { Search } from "../shell/Search";
import { AssetLink } from "../ui/AssetLink";
import { Freshness } from "../ui/Facts";
import { KindIcon } from "../ui/kinds";
import { Pager, useCursor } from "../ui/Pager";
import { Runs } from "../ui/Runs";
import { Empty, Pending } from "../ui/States";
import { count, joined, number } from "../ui/text";
import "./home.css";
import { HOME, SUMMARY } from "./queries";

export function Home() {
  useTitle(undefined);
  const result = useQuery(HOME, { variables: { after: useCursor() } });
  const summary = useQuery(SUMMARY).data?.summary;
  const data = result.error ? undefined : (result.data ?? result.previousData);
  return (
    <div className="scroll">
      <div className="page">
        <section className="welcome">
          <Streams />
          <h1>Where does it come from?</h1>
          <Search />
          <p className="muted">
            {summary &&
              summary.datasets > 0 &&
              joined(
                count(summary.datasets, "dataset"),
                count(summary.columns, "column"),
                count(summary.edges, "edge"),
                count(summary.columnEdges, "column edge"),
              )}
          </p>
        </section>
        {data ? <Contents {...data} /> : <Pending of={result} />}
      </div>
    </div>
  );
}

function Streams() {
  return (
    <svg className="streams" viewBox="0 0 480 160" aria-hidden>
      {[8, 38, 66, 96, 124, 152].map((y, index) => (
        <g key={y}>
          <path d={`M${20 + (index % 3) * 34} ${y}H110C${230 + index * 8} ${y} 250 80 400 80H460`} />
          <circle cx={20 + (index % 3) * 34} cy={y} r="3.5" />
        </g>
      ))}
      <circle cx="460" cy="80" r="7" className="mouth" />
    </svg>
  );
}

function Contents({ objectTypes, datasets, runs, assets }: HomeQuery) {
  if (!objectTypes.nodes.length && !datasets.totalCount && !assets.totalCount) return <Nothing />;
  return (
    <>
      {objectTypes.nodes.length > 0 && (
        <section className="stack" aria-label="Object types">
          <h2>Object types</h2>
          <div className="tiles">
            {objectTypes.nodes.map(({ id, name, objectCount, properties }) => (
              <Link key={id} className="box" to={assetAddress(id, "objects")}>
                <KindIcon kind="OBJECT_TYPE" />
                <b className="clip">{name}</b>
                <small>
                  {joined(count(objectCount, "object"), count(properties.length, "property", "properties"))}
                </small>
              </Link>
            ))}
          </div>
          {objectTypes.totalCount > objectTypes.nodes.length && (
            <p className="muted">These are the first of {number(objectTypes.totalCount)}. Search finds the others.</p>
          )}
        </section>
      )}
      <div className="halves">
        <section className="stack" aria-label="Datasets">
          <h2>Datasets</h2>
          {datasets.totalCount ? (
            <Datasets page={datasets} />
          ) : (
            <p className="box padded muted">None that you can see.</p>
          )}
        </section>
        <div className="stack sections">
          <section className="stack" aria-label="Failed runs">
            <h2>Failed runs {runs.totalCount > 0 && <small>{number(runs.totalCount)}</small>}</h2>
            <Runs runs={runs.nodes} named />
          </section>
          {assets.totalCount > 0 && (
            <section className="stack">
              <h2>
                Sources and readers <small>{number(assets.totalCount)}</small>
              </h2>
              <div className="box padded stack">
                {assets.nodes.map((asset) => (
                  <AssetLink key={asset.id} asset={asset} />
                ))}
              </div>
            </section>
          )}
        </div>
      </div>
    </>
  );
}

function Datasets({ page }: { page: HomeQuery["datasets"] }) {
  return (
    <div className="box">
      <table>
        <thead>
          <tr>
            <th>Name</th>
            <th className="figure">Rows</th>
            <th>Synced</th>
          </tr>
        </thead>
        <tbody>
          {page.nodes.map((dataset) => (
            <tr key={dataset.id}>
              <td>
                <AssetLink asset={dataset} />
              </td>
              <td className="figure">{dataset.rowCount !== null && number(dataset.rowCount)}</td>
              <td className="status-cell">
                <Freshness at={dataset.lastSyncAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager page={page} />
    </div>
  );
}

const FIRST_STEPS = `headwater import sql models/        # SQL files
headwater import dbt manifest.json  # a dbt project
headwater apply headwater.yaml      # files and object types
headwater demo                      # a sample company`;

function Nothing() {
  const viewer = useQuery(VIEWER).data?.viewer;
  if (!viewer) return null;
  if (!viewer.admin) return <Empty title="There is nothing that you can see">Ask an administrator for a grant.</Empty>;
  return (
    <section className="box padded stack">
      <h2>Nothing is loaded yet</h2>
      <p className="muted">Run one of these, then reload this page.</p>
      <pre>{FIRST_STEPS}</pre>
      <p>
        Or <Link to="/sql">paste a query</Link> to see its column lineage without storing anything.
      </p>
    </section>
  );
}
