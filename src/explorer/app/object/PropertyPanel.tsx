import type { ObjectQuery, SourceFragment } from "../generated";
import { Value } from "../ui/Facts";
import { Panel } from "../ui/Panel";
import { moment } from "../ui/text";
import { Chain } from "./Chain";

interface Props {
  property: NonNullable<NonNullable<ObjectQuery["object"]>["lineage"]>["properties"][number];
  source: SourceFragment | undefined;
  onClose: () => void;
}

export function PropertyPanel({ property, source, onClose }: Props) {
  const { name, value, removed, column, origins, inputVersions, candidates, resolution, changedAt } = property;
  const takenAt = property.source?.__typename === "TelemetrySource" && property.source.at;
  return (
    <Panel title={`Where ${name} comes from`} onClose={onClose}>
      <p className="quoted">
        {removed ? <span className="muted">Cleared by its source</span> : <Value value={value} />}
      </p>
      {source?.__typename !== "IdentitySource" && (
        <p className="muted">
          {takenAt && `The reading was taken at ${moment(takenAt)}. `}
          {changedAt ? `Changed at ${moment(changedAt)}.` : "When it last changed is not known."}
        </p>
      )}
      <Chain
        source={source}
        columns={column ? [column] : []}
        origins={column || origins.restricted ? origins : undefined}
        made={property}
        inputs={inputVersions}
      />
      {resolution && (
        <p className="note">
          The most recent wins. The row is {resolution.sourceAt ? `from ${moment(resolution.sourceAt)}` : "undated"}
          {resolution.editedAt && `, the edit from ${moment(resolution.editedAt)}`}.
        </p>
      )}
      {candidates.map((lost, rank) => {
        const title = rank === 0 ? "It replaced" : "It also won over";
        return (
          <section key={lost.source?.key} className="stack" aria-label={title}>
            <h3>{title}</h3>
            <p className="quoted replaced">
              <Value value={lost.value} />
            </p>
            <Chain source={lost.source} columns={lost.column ? [lost.column] : []} />
          </section>
        );
      })}
    </Panel>
  );
}
