import { useAnswer } from "../api/answers";
import type { ExplainedFragment, SourceFragment } from "../generated";
import { Trust } from "../trust/Trust";
import { Value } from "../ui/Facts";
import { Panel } from "../ui/Panel";
import { Section } from "../ui/Section";
import { moment } from "../ui/text";
import { Chain } from "./Chain";
import { History, TelemetryChart, ValueChart } from "./History";
import type { Subject } from "./ObjectPage";
import { VALUE_TRUST } from "./queries";
import { RowsBehind } from "./RowsBehind";
import { chooseNothing, useObjectAt } from "./subject";

type Explanation = ExplainedFragment["properties"][number];

interface Props {
  property: Subject["objectType"]["properties"][number];
  /** Undefined where nothing has set the property. */
  why: Explanation | undefined;
  source: SourceFragment | undefined;
}

function absenceOf(why: Explanation | undefined, source: SourceFragment | undefined): string {
  if (!why) return "Nothing sets it";
  if (source?.__typename === "EditSource") return `Unset by ${source.commit.requestedBy?.name ?? "an edit"}`;
  return source ? "Empty in its source" : "No value";
}

export function PropertyPanel({ property: { name, telemetry }, why, source }: Props) {
  const isKey = source?.__typename === "IdentitySource";
  const isRead = source?.__typename === "ProjectionSource";
  const takenAt = why?.source?.__typename === "TelemetrySource" && why.source.at;
  return (
    <Panel title={`Where ${name} comes from`} subject={`property ${name}`} onClose={chooseNothing}>
      <div className="stack">
        <p className="quoted">
          {why && !why.removed ? <Value value={why.value} /> : <span className="muted">{absenceOf(why, source)}</span>}
        </p>
        {why && !isKey && (
          <p className="muted">
            {takenAt && `The reading was taken at ${moment(takenAt)}. `}
            {why.changedAt ? `Changed at ${moment(why.changedAt)}.` : "When it last changed is not known."}
          </p>
        )}
      </div>
      {telemetry ? <TelemetryChart property={name} /> : !isKey && <ValueChart property={name} />}
      {why && !isKey && source?.__typename !== "EditSource" && <ValueTrust name={name} />}
      {why && <Steps why={why} source={source} />}
      {isRead && <RowsBehind name={name} />}
      {!isKey && <History property={name} size={5} />}
    </Panel>
  );
}

function ValueTrust({ name }: { name: string }) {
  const variables = { ...useObjectAt(), name };
  return (
    <Trust folded of={useAnswer(VALUE_TRUST, variables, ({ now, then }) => (now ?? then)?.lineage?.property?.trust)} />
  );
}

function Steps({ why, source }: { why: Explanation; source: SourceFragment | undefined }) {
  const { column, origins, inputVersions, candidates, resolution } = why;
  return (
    <>
      <Section title="Steps">
        <Chain
          source={source}
          columns={column ? [column] : []}
          origins={column || origins.restricted ? origins : undefined}
          made={why}
          inputs={inputVersions}
        />
        {resolution && (
          <p className="note">
            The most recent wins. The row is {resolution.sourceAt ? `from ${moment(resolution.sourceAt)}` : "undated"}
            {resolution.editedAt && `, the edit from ${moment(resolution.editedAt)}`}.
          </p>
        )}
      </Section>
      {candidates.length > 0 && (
        <Section title="It replaced">
          {candidates.map((lost, rank) => (
            <div key={rank} className="stack">
              <p className="quoted replaced">
                <Value value={lost.value} />
              </p>
              <Chain source={lost.source} columns={lost.column ? [lost.column] : []} />
            </div>
          ))}
        </Section>
      )}
    </>
  );
}
