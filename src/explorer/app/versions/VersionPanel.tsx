// One version: how it came, and how it differs from the one before.
import { having, partOf, useAnswer } from "../api/answers";
import type { DiffQuery, OneVersionQuery, RowChangeKind } from "../generated";
import { Items, List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { assetAddress, Link, setParams } from "../shell/router";
import { Facts, textOf, Value } from "../ui/Facts";
import { Panel } from "../ui/Panel";
import { Answered, Hidden } from "../ui/States";
import { moment, number as digits, words } from "../ui/text";
import { Status, type Tone } from "../ui/Verdict";
import { Credit } from "./Credit";
import { DIFF, VERSION } from "./queries";

interface Props {
  id: string;
  number: number;
}

type Version = NonNullable<Extract<OneVersionQuery["node"], { version: unknown }>["version"]>;
type Diff = NonNullable<Extract<DiffQuery["node"], { version: unknown }>["version"]>;

const TONES: Record<RowChangeKind, Tone> = { ADDED: "good", CHANGED: "warn", REMOVED: "bad" };

export function VersionPanel(props: Props) {
  return (
    <Panel
      title={`Version ${props.number}`}
      subject={`version ${props.number}`}
      onClose={() => setParams({ version: null })}
    >
      <Details {...props} />
    </Panel>
  );
}

function Details(props: Props) {
  return (
    <Answered
      of={useAnswer(VERSION, props, ({ node }) => having(node, "version")?.version)}
      gone={<p className="muted">There is no such version.</p>}
    >
      {(version) => (
        <>
          <Facts
            of={{
              Made: moment(version.createdAt),
              How: <Credit version={version} />,
              Rows: version.rowCount !== null && digits(version.rowCount),
              "Rows written": version.rowsWritten !== null && digits(version.rowsWritten),
              "Found unchanged": version.confirmedAt && moment(version.confirmedAt),
              "Its store's version": version.externalId,
              "Made from":
                version.inputs.length > 0 &&
                version.inputs.map(({ number, dataset }) => (
                  <p key={`${dataset.id} ${number}`}>
                    <Link to={assetAddress(dataset.id, "versions", { version: String(number) })}>
                      {dataset.name}, version {number}
                    </Link>
                  </p>
                )),
            }}
          />
          <ColumnChanges changes={version.schemaChanges} />
          {version.prunedAt ? (
            <p className="note">Its rows were pruned at {moment(version.prunedAt)}, so they cannot be compared.</p>
          ) : version.producer?.__typename === "PipelineRun" ? (
            <p className="muted">Its rows are stored elsewhere, so they cannot be compared here.</p>
          ) : (
            <RowChanges {...props} />
          )}
        </>
      )}
    </Answered>
  );
}

function ColumnChanges({ changes }: { changes: Version["schemaChanges"] }) {
  const listing = useLocalListing(10);
  return (
    <List title="Columns that differ" listing={listing} of={pageOf(listing, changes, ({ column }) => column)} filtered>
      {(page) => (
        <Items of={page}>
          {({ kind, column, before, after }) => (
            <span className="value">
              {words(kind)} <code>{column}</code> <small>{[before, after].filter(Boolean).join(" → ")}</small>
            </span>
          )}
        </Items>
      )}
    </List>
  );
}

function RowChanges(props: Props) {
  const listing = useLocalListing(10);
  const answer = useAnswer(DIFF, { ...props, ...listing.page }, ({ node }) => having(node, "version")?.version);
  const summary = answer.data?.diffSummary;
  return (
    <List
      title="Rows that differ"
      listing={listing}
      of={partOf(answer, ({ diff }) => diff)}
      empty={summary?.hiddenColumns.length ? "None, in the columns that you can see." : "None."}
      above={summary && <Summary {...summary} />}
    >
      {(changes) => <Items of={changes}>{(change) => <RowChange {...change} />}</Items>}
    </List>
  );
}

function Summary({ added, changed, removed, from, keyColumns, hiddenColumns }: Diff["diffSummary"]) {
  return (
    <>
      <p className="muted">
        {digits(added)} added, {digits(changed)} changed and {digits(removed)} removed
        {from ? ` since version ${from.number}` : ". It is the first synced version"}.
        {from && !keyColumns.length && " It has no key, so a changed row shows as removed and added."}
      </p>
      {hiddenColumns.length > 0 && <Hidden>Not compared, as you lack a clearance: {hiddenColumns.join(", ")}</Hidden>}
    </>
  );
}

function RowChange({ kind, ...change }: Diff["diff"]["nodes"][number]) {
  const [before, after] = [change.before, change.after].map((cells) => new Map(Object.entries(cells ?? {})));
  const names = [...new Set([...after!.keys(), ...before!.keys()])];
  const differing = names.filter((name) => textOf(before!.get(name)) !== textOf(after!.get(name)));
  const cell = (name: string) =>
    kind === "CHANGED" ? (
      <>
        <del>
          <Value value={before!.get(name)} />
        </del>{" "}
        → <Value value={after!.get(name)} />
      </>
    ) : (
      <Value value={(kind === "ADDED" ? after : before)!.get(name)} />
    );
  return (
    <>
      <Status tone={TONES[kind]}>
        {words(kind)} {change.rowKey}
      </Status>
      <Facts className="cells" of={Object.fromEntries(differing.map((name) => [name, cell(name)]))} />
    </>
  );
}
