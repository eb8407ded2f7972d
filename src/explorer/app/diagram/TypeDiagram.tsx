import { useMemo } from "react";
import { useAnswer } from "../api/answers";
import { assetAddress, navigate, objectAddress, setParams, useParams } from "../shell/router";
import { Answered } from "../ui/States";
import { number } from "../ui/text";
import { draw, type Standing } from "./draw";
import { TYPE_DIAGRAM } from "./queries";
import { Sheet } from "./Sheet";

export default function TypeDiagram({ id, name }: { id: string; name: string }) {
  const answer = useAnswer(TYPE_DIAGRAM, { name }, (data) => data.objectType);
  const withObjects = useParams().has("objects");
  const type = answer.data;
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
  return (
    <Answered of={answer}>
      {({ diagram }) => (
        <Sheet drawing={drawing!} restricted={diagram.restricted}>
          <button
            className="button"
            aria-pressed={withObjects}
            onClick={() => setParams({ objects: withObjects ? null : "1" })}
          >
            Show objects
          </button>
        </Sheet>
      )}
    </Answered>
  );
}
