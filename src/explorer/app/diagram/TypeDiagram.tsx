import { useQuery } from "@apollo/client/react";
import { useMemo } from "react";
import { Canvas } from "../canvas/Canvas";
import { assetAddress, navigate, objectAddress, setParams, useParams } from "../shell/router";
import { Hidden, Pending } from "../ui/States";
import { count, number } from "../ui/text";
import { draw, type Standing } from "./draw";
import { TYPE_DIAGRAM } from "./queries";

export default function TypeDiagram({ id, name }: { id: string; name: string }) {
  const result = useQuery(TYPE_DIAGRAM, { variables: { name } });
  const withObjects = useParams().has("objects");
  const type = result.data?.objectType;
  const drawing = useMemo(() => {
    if (!type) return undefined;
    const objects = type.objects.nodes.map((object): Standing => ({
      id: object.id,
      name: object.title ?? object.key,
      to: objectAddress(name, object.key),
    }));
    const rest = type.objectCount - objects.length;
    if (rest > 0)
      objects.push({ id: "rest", name: `+ ${number(rest)} more`, press: () => navigate(assetAddress(id, "objects")) });
    return draw(type.diagram, id, withObjects ? objects : []);
  }, [type, id, name, withObjects]);
  if (!type || !drawing) return <Pending of={result} />;
  return (
    <>
      <div className="toolbar">
        <button
          className="button"
          aria-pressed={withObjects}
          onClick={() => setParams({ objects: withObjects ? null : "1" })}
        >
          Show objects
        </button>
        <span className="end">
          {type.diagram.restricted > 0 && <Hidden>{count(type.diagram.restricted, "step")} hidden from you</Hidden>}
        </span>
      </div>
      <div className="split">
        <Canvas drawing={drawing} />
      </div>
    </>
  );
}
