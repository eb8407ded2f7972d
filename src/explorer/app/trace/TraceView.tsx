import { useMemo } from "react";
import { having, useAnswer } from "../api/answers";
import { Canvas, select, useSelected } from "../canvas/Canvas";
import { ColumnChoice, useColumnChoice } from "../fields/ColumnChoice";
import { ColumnFacts } from "../fields/ColumnFacts";
import { MAX_DEPTH } from "../graph/question";
import { GAPS } from "../impact/completeness";
import { assetAddress, Link } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { Expressions, Facts } from "../ui/Facts";
import { AssetLink } from "../ui/links";
import { Panel } from "../ui/Panel";
import { Answered, Empty, Hidden } from "../ui/States";
import { count } from "../ui/text";
import { draw, type Step, STEPS_A_SIDE, stepsOf, type Trace } from "./draw";
import { TRACE } from "./queries";

export default function TraceView({ id }: { id: string }) {
  const choice = useColumnChoice(id);
  return (
    <>
      <div className="toolbar">
        <ColumnChoice label="Follow" none="Choose a column" of={choice} />
      </div>
      <Answered of={choice}>
        {({ column, names }) =>
          column ? (
            <Traced key={column.id} id={column.id} />
          ) : column === null ? (
            <Empty title="There is no such column" />
          ) : (
            <Empty title={names?.length ? "Choose a column to follow" : "No columns are known"}>
              This draws a column's whole way, from its origins to its last readers, with the SQL of each step.
            </Empty>
          )
        }
      </Answered>
    </>
  );
}

function Traced({ id }: { id: string }) {
  const variables = { id, asOf: useAsOf(), depth: MAX_DEPTH, limit: STEPS_A_SIDE + 1 };
  return (
    <Answered of={useAnswer(TRACE, variables, ({ node }) => having(node, "sources"))}>
      {(trace) => <Picture trace={trace} />}
    </Answered>
  );
}

function Picture({ trace }: { trace: Trace }) {
  const { steps, cutOff } = useMemo(() => stepsOf(trace), [trace]);
  const drawing = useMemo(() => draw(steps, trace.id), [steps, trace.id]);
  const [start, step] = [steps.get(trace.id)!, steps.get(useSelected() ?? "")];
  const hidden = trace.sources.restricted + trace.readers.restricted;
  const impact = <Link to={assetAddress(start.asset.id, "impact", { field: start.column })}>Its impact</Link>;
  const gaps = trace.impact.gaps.filter((gap) => gap === "COLUMNS_UNKNOWN" || gap === "UNTRACED");
  return (
    <>
      <div className="notes">
        {cutOff && (
          <p className="note">
            Only the nearest {STEPS_A_SIDE} steps a side are drawn. {impact} lists all that it reaches, and any step can
            be followed on from its details.
          </p>
        )}
        {!trace.origins.complete && <p className="note">It may have more origins: a step has no column lineage.</p>}
        {gaps.length > 0 && (
          <p className="note">
            {gaps.map((gap) => GAPS[gap]).join(" ")} {impact} says where.
          </p>
        )}
        {hidden > 0 && <Hidden>{count(hidden, "column")} on the way hidden from you</Hidden>}
      </div>
      <div className="split">
        <Canvas drawing={drawing} />
        {step && <StepPanel {...step} isStart={step === start} />}
      </div>
    </>
  );
}

function StepPanel({ id, asset, column, property, sql, isStart }: Step & { isStart: boolean }) {
  return (
    <Panel title={column ?? property ?? asset.name} subject={id} onClose={() => select(null)}>
      <AssetLink asset={asset} tab="overview" />
      {column ? (
        <ColumnFacts id={asset.id} name={column} />
      ) : (
        <Facts of={{ Conditions: sql.length > 0 && <Expressions of={sql} /> }} />
      )}
      {column && !isStart && (
        <span>
          <Link className="button" to={assetAddress(asset.id, "trace", { field: column })}>
            Follow this column
          </Link>
        </span>
      )}
    </Panel>
  );
}
