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
  const { name, value, removed, column, origins, inputVersions, replaced, resolution } = property;
  return (
    <Panel title={`Where ${name} comes from`} onClose={onClose}>
      <p className="quoted">
        {removed ? <span className="muted">Cleared by its source</span> : <Value value={value} />}
      </p>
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
      {replaced && (
        <section className="stack" aria-label="It replaced">
          <h3>It replaced</h3>
          <p className="quoted replaced">
            <Value value={replaced.value} />
          </p>
          <Chain source={replaced.source} columns={replaced.column ? [replaced.column] : []} />
        </section>
      )}
    </Panel>
  );
}
