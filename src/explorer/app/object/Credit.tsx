// How the rows of a version arrived, as its sync recorded it. A dataset's present credential says nothing about that.
import type { LoadFragment } from "../generated";
import { assetAddress, Link } from "../shell/router";

export function Credit({ version: { producer, credential, restoredFrom } }: { version: LoadFragment }) {
  const sync = producer?.__typename === "Sync" ? producer : undefined;
  const by = sync?.requestedBy && (
    <>
      {" "}
      by <b>{sync.requestedBy.name}</b>
    </>
  );
  if (sync?.trigger === "PUSH") return <>Pushed{by}</>;
  if (restoredFrom)
    return (
      <>
        Restored from version {restoredFrom.number} in a revert{by}
      </>
    );
  if (sync?.trigger === "REVERT") return <>Restored in a revert{by}</>;
  if (sync && !sync.trigger) return <>Loaded before syncs recorded how, so the credential is not known</>;
  if (!sync && !credential) return <>Loaded by a sync that you may not see</>;
  return (
    <>
      {credential ? (
        <>
          Fetched with{" "}
          <Link className="link" to={assetAddress(credential.id, "overview")}>
            {credential.name}
          </Link>{" "}
          <small>{credential.service}</small>
        </>
      ) : (
        "Read from its source"
      )}
      {sync?.trigger === "SCHEDULE" ? " on a schedule" : by}
    </>
  );
}
