import type { SourceFragment } from "../generated";
import { Badge } from "../ui/kinds";

export function SourceBadge({ source }: { source: SourceFragment | null | undefined }) {
  switch (source?.__typename) {
    case "ProjectionSource":
      return (
        <Badge kind={source.datasetVersion ? "DATASET" : "MAPPING"}>
          {source.datasetVersion?.dataset.name ?? source.projection?.name ?? "A dataset"}
        </Badge>
      );
    case "EditSource":
      return (
        <Badge kind="EDIT">
          {source.commit.requestedBy ? `Edited by ${source.commit.requestedBy.name}` : "Edited"}
        </Badge>
      );
    case "TelemetrySource":
      return <Badge kind="TIME_SERIES">Telemetry</Badge>;
    case "IdentitySource":
      return <Badge kind="OBJECT">Primary key</Badge>;
    default:
      return <Badge kind="HIDDEN" />;
  }
}
