// Lists of assets, each with its state.
import { useAnswer } from "../api/answers";
import type { AssetKind, AssetsQuery } from "../generated";
import { List } from "../lists/List";
import { useListing } from "../lists/listing";
import { useParams, useTitle } from "../shell/router";
import { TimeNotice } from "../time/TimeBar";
import { kindsOf, TROUBLES } from "../trust/troubles";
import { Time } from "../ui/Facts";
import { KINDS } from "../ui/kinds";
import { AssetLink, placeOf } from "../ui/links";
import { Table } from "../ui/Table";
import { number } from "../ui/text";
import { Status } from "../ui/Verdict";
import { groupName } from "./Groups";
import { ASSETS } from "./queries";

const ASSET_KINDS: AssetKind[] = ["DATASET", "PIPELINE", "DASHBOARD", "ML_MODEL", "CREDENTIAL", "OBJECT_TYPE"];

interface Props {
  kind: AssetKind;
  size: number;
  namespace?: string | null;
  schema?: string | null;
}

export function Assets({ kind, size, ...place }: Props) {
  const listing = useListing(size);
  const page = useAnswer(
    ASSETS,
    { kinds: [kind], ...place, search: listing.search, ...listing.page },
    (data) => data.assets,
  );
  const stored = kind === "DATASET";
  return (
    <List title={`${KINDS[kind].label}s`} listing={listing} of={page} filtered empty="None that you can see.">
      {(assets) => (
        <Table label="Table of assets" columns={["Name", stored && { name: "Rows", figure: true }, "State"]}>
          {assets.map((asset) => (
            <tr key={asset.id}>
              <td className="name">
                <AssetLink asset={asset} />
              </td>
              {"rowCount" in asset && <td className="figure">{asset.rowCount !== null && number(asset.rowCount)}</td>}
              <td>
                <State asset={asset} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </List>
  );
}

/** A recent sync is no sign of health, so only problems get a colour. */
function State({ asset }: { asset: AssetsQuery["assets"]["nodes"][number] }) {
  const synced = "lastSyncAt" in asset ? asset.lastSyncAt : undefined;
  return (
    <span className="line">
      {kindsOf(asset.troubles).map((kind) => (
        <Status key={kind} tone={TROUBLES[kind].tone}>
          {TROUBLES[kind].label}
        </Status>
      ))}
      {synced !== undefined && (
        <span className="muted">
          {synced ? (
            <>
              Synced <Time at={synced} />
            </>
          ) : (
            "Lineage only"
          )}
        </span>
      )}
    </span>
  );
}

/** The assets of one schema or kind. */
export function GroupPage() {
  const params = useParams();
  const kind = ASSET_KINDS.find((known) => known === params.get("kind")) ?? "DATASET";
  const [namespace, schema] = [params.get("namespace"), params.get("schema")];
  const group = { kind, namespace: namespace ?? "default", schema };
  const title = schema === null && kind === "DATASET" ? "All schemas" : groupName(group);
  useTitle(title);
  return (
    <>
      <TimeNotice />
      <div className="scroll">
        <div className="page">
          <h1 className="value">
            {title} <small>{placeOf(group)}</small>
          </h1>
          <Assets kind={kind} namespace={namespace} schema={schema} size={50} />
        </div>
      </div>
    </>
  );
}
