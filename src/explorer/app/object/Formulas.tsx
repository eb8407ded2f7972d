// How a value was computed, by the SQL that its version cites, and whether that version lags.
import { formulasOf, qualified } from "../fields/formulas";
import type { OutOfDateKind, StepGap, StepsFragment, VersionFragment } from "../generated";
import { Today } from "../time/Today";
import { Expressions } from "../ui/Facts";
import { grouped } from "../ui/grouped";
import { ColumnLink } from "../ui/links";

const GAPS: Record<StepGap, string> = {
  COLUMNS_UNKNOWN: "Some steps are not known.",
  MIXED_LINEAGE: "Older SQL made some of the rows on the way.",
  HIDDEN: "You may not see some steps, or their SQL.",
};

const REASONS: Record<OutOfDateKind, (name: string) => string> = {
  INPUT_CHANGED: (name) => `${name} has changed`,
  INPUT_FIRST_VERSION: (name) => `${name} has its first version`,
  LINEAGE_CHANGED: (name) => `the SQL of ${name} has changed`,
  INPUT_OUT_OF_DATE: (name) => `${name} is out of date`,
};

export function hasFormulas({ steps, stepGaps }: StepsFragment) {
  return stepGaps.length > 0 || steps.some(({ target }) => target);
}

export function Formulas({ made: { steps, stepGaps } }: { made: StepsFragment }) {
  const arriving = grouped(
    steps.filter(({ target }) => target),
    ({ target }) => target!.id,
  );
  return (
    <>
      {[...arriving].toReversed().map(([id, edges]) => (
        <p key={id} className="formula">
          <ColumnLink column={edges[0]!.target!} /> ={" "}
          <Expressions of={formulasOf(edges.map((edge) => ({ ...edge, source: qualified(edge.source) })))} />
        </p>
      ))}
      {stepGaps.map((gap) => (
        <p key={gap} className="muted">
          {GAPS[gap]}
        </p>
      ))}
    </>
  );
}

export function Lag({ version: { outOfDateReasons } }: { version: VersionFragment }) {
  const reasons = outOfDateReasons.map(({ kind, dataset }) => REASONS[kind](dataset?.name ?? "a hidden dataset"));
  return (
    reasons.length > 0 && (
      <p>
        <span className="tag" data-tone="warn">
          Out of date
        </span>{" "}
        {reasons.join(", ")} <Today />
      </p>
    )
  );
}
