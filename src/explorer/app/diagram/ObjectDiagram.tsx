import { useQuery } from "@apollo/client/react";
import { useMemo } from "react";
import { Canvas } from "../canvas/Canvas";
import { UNCACHED } from "../api/client";
import { objectAddress } from "../shell/router";
import { Empty, Hidden, Pending } from "../ui/States";
import { count } from "../ui/text";
import { draw } from "./draw";
import { OBJECT_DIAGRAM } from "./queries";

export default function ObjectDiagram({ type, objectKey }: { type: string; objectKey: string }) {
  const result = useQuery(OBJECT_DIAGRAM, { variables: { type, key: objectKey }, ...UNCACHED });
  const object = result.data?.object;
  const drawing = useMemo(
    () =>
      object?.diagram &&
      draw(object.diagram, object.objectType.id, [
        { id: object.id, name: object.title ?? object.key, to: objectAddress(type, object.key), start: true },
      ]),
    [object, type],
  );
  if (!result.data) return <Pending of={result} />;
  if (!object?.diagram || !drawing) return <Empty title="Its lineage is hidden from you" />;
  return (
    <>
      <div className="toolbar">
        <span className="muted">Only what made this object</span>
        <span className="end">
          {object.diagram.restricted > 0 && <Hidden>{count(object.diagram.restricted, "step")} hidden from you</Hidden>}
        </span>
      </div>
      <div className="split">
        <Canvas drawing={drawing} />
      </div>
    </>
  );
}
