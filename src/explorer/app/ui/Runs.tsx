import type { RunLineFragment } from "../generated";
import { AssetLink } from "./AssetLink";
import { Time } from "./Facts";
import { words } from "./text";

const TONES = { COMMITTED: "good", IN_PROGRESS: "warn", ABORTED: "bad" };

function subjectOf(run: RunLineFragment) {
  if (run.__typename === "Sync") return run.dataset;
  return run.__typename === "PipelineRun" ? run.pipeline : run.projection.objectType;
}

export function Runs({ runs, named = false }: { runs: readonly RunLineFragment[]; named?: boolean }) {
  if (!runs.length) return <p className="box padded muted">None that you can see.</p>;
  return (
    <ul className="box runs">
      {runs.map((run) => {
        const at = run.endedAt ?? run.startedAt;
        return (
          <li key={run.id} className="stack">
            {(named || run.__typename === "PipelineRun") && <AssetLink asset={subjectOf(run)} tab="overview" />}
            <small className="status" data-tone={TONES[run.status]}>
              {run.__typename === "Sync" ? `${words(run.syncType)} sync` : "Run"} {words(run.status).toLowerCase()}{" "}
              {at && <Time at={at} />}
            </small>
            {run.error && <p className="note bad">{run.error}</p>}
          </li>
        );
      })}
    </ul>
  );
}
