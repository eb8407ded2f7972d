// How a value was computed, by the SQL that its version cites, and whether that version lags.
import type { OutOfDateKind, StepGap, StepsFragment, VersionFragment } from "../generated";
import { ColumnLink } from "../ui/Facts";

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
  return stepGaps.length > 0 || steps.some(({ expressions }) => expressions.length > 0);
}

export function Formulas({ made: { steps, stepGaps } }: { made: StepsFragment }) {
  // Each column that an expression reads has an edge of its own with the same text.
  const formulas = new Map(
    steps.flatMap(({ target, expressions }) => expressions.map((text) => [`${target?.id} ${text}`, { target, text }])),
  );
  const nearestFirst = [...formulas];
  nearestFirst.reverse();
  return (
    <>
      {nearestFirst.map(([key, { target, text }]) => (
        <p key={key} className="formula">
          {target && <ColumnLink column={target} />} = <code>{text}</code>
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
        {reasons.join(", ")}
      </p>
    )
  );
}
