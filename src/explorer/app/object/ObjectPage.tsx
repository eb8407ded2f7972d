import { useQuery } from "@apollo/client/react";
import { UNCACHED } from "../api/client";
import { assetAddress, Link, objectAddress, useParams } from "../shell/router";
import { Heading } from "../ui/Heading";
import { lazyView } from "../ui/lazyView";
import { Empty, Hidden, Pending } from "../ui/States";
import { count } from "../ui/text";
import { OBJECT } from "./queries";
import { Values } from "./Values";

const ObjectDiagram = lazyView(() => import("../diagram/ObjectDiagram"));

export default function ObjectPage() {
  const params = useParams();
  const [type, key] = [params.get("type") ?? "", params.get("key") ?? ""];
  const result = useQuery(OBJECT, { variables: { type, key }, ...UNCACHED });
  if (!result.data) return <Pending of={result} />;
  const { object } = result.data;
  if (!object) {
    return (
      <Empty title="There is no such object">
        No {type} that you can see has the key “{key}”.
      </Empty>
    );
  }
  const diagram = params.get("view") === "diagram";
  return (
    <>
      <Heading
        kind="OBJECT"
        name={object.title ?? object.key}
        about={
          <>
            <Link className="link" to={assetAddress(object.objectType.id, "objects")}>
              {object.objectType.name}
            </Link>
            <span>{object.key}</span>
            {!!object.lineage?.restricted && (
              <Hidden>{count(object.lineage.restricted, "step")} hidden from you</Hidden>
            )}
          </>
        }
        tabs={[
          { label: "Values", to: objectAddress(type, key), current: !diagram },
          { label: "Diagram", to: objectAddress(type, key, { view: "diagram" }), current: diagram },
        ]}
      />
      {diagram ? <ObjectDiagram type={type} objectKey={key} /> : <Values object={object} />}
    </>
  );
}
