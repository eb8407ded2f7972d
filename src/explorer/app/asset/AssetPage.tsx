import { useQuery } from "@apollo/client/react";
import type { AssetKind } from "../generated";
import { assetAddress, type Tab, useParams } from "../shell/router";
import { kindOf, placeOf } from "../ui/AssetLink";
import { Tags } from "../ui/Facts";
import { Heading } from "../ui/Heading";
import { KINDS } from "../ui/kinds";
import { lazyView } from "../ui/lazyView";
import { Empty, Pending } from "../ui/States";
import { ago, joined, words } from "../ui/text";
import { ASSET } from "./queries";

const GraphView = lazyView(() => import("../graph/GraphView"));
const FieldsView = lazyView(() => import("../fields/FieldsView"));
const ImpactView = lazyView(() => import("../impact/ImpactView"));
const TypeDiagram = lazyView(() => import("../diagram/TypeDiagram"));
const Objects = lazyView(() => import("./Objects"));
const Overview = lazyView(() => import("./Overview"));

function tabsOf(kind: AssetKind): Tab[] {
  if (kind === "DATASET") return ["overview", "graph", "fields", "impact"];
  if (kind === "OBJECT_TYPE") return ["overview", "objects", "diagram", "graph"];
  return ["overview", "graph", "impact"];
}

export function AssetPage({ id, tab }: { id: string; tab: string }) {
  const result = useQuery(ASSET, { variables: { id } });
  const params = useParams();
  const asset = result.data?.node;
  if (!result.data) return <Pending of={result} />;
  if (!asset || !("kind" in asset))
    return <Empty title="There is no such asset">It is gone, or hidden from you.</Empty>;
  const tabs = tabsOf(asset.kind);
  const current = tabs.find((each) => each === tab) ?? "graph";
  const carried = { at: params.get("at"), field: params.get("field") };
  return (
    <>
      <Heading
        kind={kindOf(asset)}
        name={asset.name}
        about={
          <>
            {joined("datasetType" in asset ? words(asset.datasetType) : KINDS[asset.kind].label, placeOf(asset))}
            <Tags tags={asset.tags} />
            {asset.droppedAt && <Tags tags={[`dropped ${ago(asset.droppedAt)}`]} tone="bad" />}
          </>
        }
        tabs={tabs.map((each) => ({
          label: words(each),
          to: assetAddress(id, each, carried),
          current: each === current,
        }))}
      />
      {current === "overview" && <Overview id={id} />}
      {current === "graph" && <GraphView id={id} />}
      {current === "fields" && <FieldsView id={id} />}
      {current === "impact" && <ImpactView id={id} name={asset.name} />}
      {current === "diagram" && <TypeDiagram id={id} name={asset.name} />}
      {current === "objects" && <Objects type={asset.name} />}
    </>
  );
}
