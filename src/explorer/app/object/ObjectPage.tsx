import { type Answer, partOf, useAnswer } from "../api/answers";
import type { ObjectQuery, ValuesQuery } from "../generated";
import { useViewer } from "../session/viewer";
import { assetAddress, Link, objectAddress, useParam } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { TimeBar } from "../time/TimeBar";
import { Tags } from "../ui/Facts";
import { grouped } from "../ui/grouped";
import { Heading } from "../ui/Heading";
import { lazyView } from "../ui/lazyView";
import { Answered, Empty, Hidden } from "../ui/States";
import { count, words } from "../ui/text";
import { History, useHistory } from "./History";
import "./object.css";
import { OBJECT, VALUES } from "./queries";
import { useObjectAt, useObjectKey } from "./subject";
import { Values } from "./Values";

const ObjectDiagram = lazyView(() => import("../diagram/ObjectDiagram"));

export type Subject = NonNullable<ObjectQuery["object"]>;
export type State = NonNullable<ValuesQuery["now"] | ValuesQuery["then"]>;

const VIEWS = ["values", "history", "diagram"] as const;

export default function ObjectPage() {
  const { type, key } = useObjectKey();
  const subject = useAnswer(OBJECT, { type, key }, (data) => data.object);
  const state = useAnswer(VALUES, useObjectAt(), ({ now, then }): State | null | undefined => now ?? then);
  const gone = (
    <Empty title="There is no such object" whole>
      No {type} that you can see has the key “{key}”.
    </Empty>
  );
  return (
    <Answered of={subject} gone={gone} whole>
      {(object) => <Views object={object} state={state} />}
    </Answered>
  );
}

function Views({ object, state }: { object: Subject; state: Answer<State> }) {
  const { key, objectType: type, exists } = object;
  const [chosen, asOf, shared] = [useParam("view"), useAsOf(), useViewer()?.sharedObject];
  const view = VIEWS.find((known) => known === chosen) ?? "values";
  const restricted = state.data?.lineage?.restricted;
  const absent = (
    <Empty title={asOf ? "It did not exist at that time" : "It no longer exists"}>
      {asOf && shared ? (
        "Or this shared link does not open its past."
      ) : (
        <Link to={objectAddress(type.name, key, { view: "history" })}>See its history</Link>
      )}
    </Empty>
  );
  return (
    <>
      <Heading
        kind="OBJECT"
        name={(asOf ? state.data?.title : object.title) ?? key}
        about={
          <>
            <Link className="link" to={assetAddress(type.id, "objects")}>
              {type.name}
            </Link>
            <span className="value">{key}</span>
            {!exists && <Tags tags={[asOf ? "gone today" : "gone"]} tone="bad" />}
            {!!restricted && <Hidden>{count(restricted, "step")} hidden from you</Hidden>}
          </>
        }
        tabs={VIEWS.map((other) => ({
          label: words(other),
          to: objectAddress(type.name, key, { view: other === "values" ? null : other }),
          current: other === view,
        }))}
      />
      <ChangeTimes />
      {view === "diagram" && <ObjectDiagram type={type.name} objectKey={key} />}
      {view === "history" && (
        <div className="scroll">
          <div className="page values">
            <History property={null} size={50} />
          </div>
        </div>
      )}
      {view === "values" && (
        <Answered of={state} gone={absent}>
          {(found) => <Values object={object} state={found} />}
        </Answered>
      )}
    </>
  );
}

function ChangeTimes() {
  const history = useHistory(null, useAsOf() ? { first: 200, after: null } : null);
  const changes = partOf(history, ({ nodes, pageInfo, complete }) => ({
    partial: pageInfo.hasNextPage || !complete,
    moments: [...grouped(nodes, ({ at }) => at)].map(([at, together]) => ({
      at,
      what: [...new Set(together.map(({ property, kind }) => property ?? words(kind).toLowerCase()))].join(", "),
    })),
  }));
  return <TimeBar changes={changes} />;
}
