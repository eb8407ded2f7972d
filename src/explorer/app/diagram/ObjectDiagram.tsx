import { useMemo } from "react";
import { useAnswer } from "../api/answers";
import { objectAddress } from "../shell/router";
import { Answered, Empty } from "../ui/States";
import { draw } from "./draw";
import { OBJECT_DIAGRAM } from "./queries";
import { Sheet } from "./Sheet";

export default function ObjectDiagram({ type, objectKey }: { type: string; objectKey: string }) {
  const answer = useAnswer(OBJECT_DIAGRAM, { type, key: objectKey }, ({ object }) => (object?.diagram ? object : null));
  const object = answer.data;
  const drawing = useMemo(
    () =>
      object?.diagram &&
      draw(object.diagram, object.objectType.id, [
        { id: object.id, name: object.title ?? object.key, to: objectAddress(type, object.key), start: true },
      ]),
    [object, type],
  );
  return (
    <Answered
      of={answer}
      gone={<Empty title="It has no diagram">It is gone, or its lineage is hidden from you.</Empty>}
    >
      {({ diagram }) => (
        <Sheet drawing={drawing!} restricted={diagram!.restricted}>
          <span className="muted">Only what made this object</span>
        </Sheet>
      )}
    </Answered>
  );
}
