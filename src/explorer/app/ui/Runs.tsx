import type { RunLineFragment } from "../generated";
import { Items } from "../lists/List";
import { Time } from "./Facts";
import { AssetLink } from "./links";
import { words } from "./text";
import { Status } from "./Verdict";

const STATES = {
  COMMITTED: ["good", "succeeded"],
  IN_PROGRESS: ["warn", "is running, started"],
  ABORTED: ["bad", "failed"],
} as const;

function subjectOf(run: RunLineFragment) {
  if (run.__typename === "Sync") return run.dataset;
  return run.__typename === "PipelineRun" ? run.pipeline : run.projection.objectType;
}

/** `besides` is the id of an asset that the page has already named. */
export function RunLine({ run, besides }: { run: RunLineFragment; besides?: string | undefined }) {
  const at = run.endedAt ?? run.startedAt;
  const [tone, state] = STATES[run.status];
  return (
    <>
      {subjectOf(run).id !== besides && <AssetLink asset={subjectOf(run)} tab="overview" />}
      <Status tone={tone}>
        {run.__typename === "Sync" ? `${words(run.syncType)} sync` : "Run"} {state} {at && <Time at={at} />}
      </Status>
      {run.error && <p className="note bad">{run.error}</p>}
    </>
  );
}

export function Runs({ runs, besides }: { runs: readonly RunLineFragment[]; besides?: string }) {
  return <Items of={runs}>{(run) => <RunLine run={run} besides={besides} />}</Items>;
}
