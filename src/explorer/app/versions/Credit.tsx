// How the rows of a version arrived, as its sync recorded it. A dataset's present credential says nothing about that.
import type { LoadFragment } from "../generated";
import { assetAddress, Link } from "../shell/router";
import { Hidden } from "../ui/States";

export function Credit({ version }: { version: LoadFragment }) {
  const { producer, credential, credentialRestricted, restoredFrom } = version;
  const sync = producer?.__typename === "Sync" ? producer : undefined;
  const by = sync?.requestedBy && (
    <>
      {" "}
      by <b>{sync.requestedBy.name}</b>
    </>
  );
  if (producer?.__typename === "PipelineRun")
    return (
      <>
        Written by{" "}
        <Link className="link" to={assetAddress(producer.pipeline.id, "overview")}>
          {producer.pipeline.name}
        </Link>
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
  if (!sync && !credential && !credentialRestricted) return <Hidden>Made by a run that you may not see</Hidden>;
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
      ) : credentialRestricted ? (
        <Hidden>Fetched with a credential that is hidden from you</Hidden>
      ) : (
        "Read from its source"
      )}
      {sync?.trigger === "SCHEDULE" ? " on a schedule" : by}
    </>
  );
}
