// What each kind of thing is called and looks like. Its colour is in theme.css, under `data-kind`.
import { Icon, type IconName } from "./Icon";

export const KINDS = {
  CREDENTIAL: { label: "Credential", icon: "key" },
  SYNC: { label: "Sync", icon: "sync" },
  DATASET: { label: "Dataset", icon: "table" },
  TIME_SERIES: { label: "Time series", icon: "pulse" },
  COLUMN: { label: "Column", icon: "column" },
  ROW: { label: "Row", icon: "row" },
  PIPELINE: { label: "Pipeline", icon: "pipeline" },
  DASHBOARD: { label: "Dashboard", icon: "chart" },
  ML_MODEL: { label: "ML model", icon: "spark" },
  MAPPING: { label: "Mapping", icon: "mapping" },
  OBJECT_TYPE: { label: "Object type", icon: "cube" },
  LINK_TYPE: { label: "Link type", icon: "link" },
  OBJECT: { label: "Object", icon: "dot" },
  EDIT: { label: "Edit", icon: "pen" },
  LIST: { label: "List", icon: "list" },
  HIDDEN: { label: "Hidden", icon: "lock" },
} satisfies Record<string, { label: string; icon: IconName }>;

export type Kind = keyof typeof KINDS;

export function KindIcon({ kind }: { kind: Kind }) {
  return (
    <span className="kind-icon" data-kind={kind}>
      <Icon name={KINDS[kind].icon} />
    </span>
  );
}

export function Badge({ kind, children }: { kind: Kind; children?: string }) {
  return (
    <span className="badge" data-kind={kind}>
      <Icon name={KINDS[kind].icon} />
      <span className="clip">{children ?? KINDS[kind].label}</span>
    </span>
  );
}
