import { having, partOf, useAnswer } from "../api/answers";
import { Chart } from "../chart/Chart";
import type { VersionsQuery } from "../generated";
import { List } from "../lists/List";
import { useListing } from "../lists/listing";
import { setParams, useParam } from "../shell/router";
import { isLater, useAsOf } from "../time/asOf";
import { Tags } from "../ui/Facts";
import { Answered } from "../ui/States";
import { Table } from "../ui/Table";
import { count, joined, moment, number } from "../ui/text";
import { Credit } from "./Credit";
import { VERSIONS } from "./queries";
import { useRecentVersions } from "./recent";
import { VersionPanel } from "./VersionPanel";

type Version = Extract<VersionsQuery["node"], { versions: unknown }>["versions"]["nodes"][number];

function changesOf({ producer, schemaChanges }: Version): string {
  const sync = producer?.__typename === "Sync" ? producer : undefined;
  return joined(
    !!sync?.rowsAdded && `${number(sync.rowsAdded)} added`,
    !!sync?.rowsChanged && `${number(sync.rowsChanged)} changed`,
    !!sync?.rowsRemoved && `${number(sync.rowsRemoved)} removed`,
    schemaChanges.length > 0 && count(schemaChanges.length, "column change"),
  );
}

export default function VersionsView({ id }: { id: string }) {
  const [listing, asOf, chosen] = [useListing(25), useAsOf(), useParam("version")];
  const answer = useAnswer(VERSIONS, { id, asOf, ...listing.page }, ({ node }) => having(node, "versions"));
  return (
    <div className="split">
      <div className="scroll">
        <div className="page">
          <List
            title="Versions"
            listing={listing}
            of={partOf(answer, ({ versions }) => versions)}
            empty="It has none. A sync, or a pipeline's run that writes it, makes one."
            above={!answer.error && <RowCounts id={id} />}
          >
            {(versions) => (
              <Table
                label="Table of versions"
                columns={["Version", "Made", { name: "Rows", figure: true }, "Changes", "How"]}
              >
                {versions.map((version) => (
                  <tr key={version.id} data-chosen={String(version.number) === chosen}>
                    <td>
                      <button
                        className="link"
                        data-opens={`version ${version.number}`}
                        onClick={() => setParams({ version: String(version.number) })}
                      >
                        Version {version.number}
                      </button>{" "}
                      {asOf && version.number === answer.data?.version?.number && (
                        <Tags tags={["at the chosen time"]} tone="warn" />
                      )}
                      {isLater(version.createdAt, asOf) && <Tags tags={["later"]} />}
                      {version.prunedAt && <Tags tags={["pruned"]} />}
                    </td>
                    <td>{moment(version.createdAt)}</td>
                    <td className="figure">{version.rowCount !== null && number(version.rowCount)}</td>
                    <td className="muted">{changesOf(version)}</td>
                    <td className="prose">
                      <Credit version={version} />
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </List>
        </div>
      </div>
      {chosen && /^\d{1,9}$/.test(chosen) && <VersionPanel id={id} number={Number(chosen)} />}
    </div>
  );
}

function RowCounts({ id }: { id: string }) {
  const asOf = useAsOf();
  return (
    <Answered of={useRecentVersions(id)}>
      {({ nodes, pageInfo }) => (
        <Chart
          label={pageInfo.hasNextPage ? `Rows of the latest ${nodes.length} versions` : "Rows over time"}
          steps
          readings={nodes
            .filter(({ createdAt }) => !isLater(createdAt, asOf))
            .map(({ createdAt, rowCount }) => ({ at: createdAt, value: rowCount, text: number(rowCount ?? 0) }))}
        />
      )}
    </Answered>
  );
}
