import { having, partOf, useAnswer } from "../api/answers";
import type { AssetKind, AssetQuery } from "../generated";
import { MAX_DEPTH, useQuestion } from "../graph/question";
import { assetAddress, type Tab, useParam } from "../shell/router";
import { isLater, useAsOf } from "../time/asOf";
import { TimeBar } from "../time/TimeBar";
import { Tags } from "../ui/Facts";
import { Heading } from "../ui/Heading";
import { KINDS } from "../ui/kinds";
import { lazyView } from "../ui/lazyView";
import { kindOf, placeOf } from "../ui/links";
import { Answered, Empty } from "../ui/States";
import { ago, joined, number, words } from "../ui/text";
import { useRecentVersions } from "../versions/recent";
import { ASSET, LINEAGE_CHANGES } from "./queries";

const GraphView = lazyView(() => import("../graph/GraphView"));
const FieldsView = lazyView(() => import("../fields/FieldsView"));
const TraceView = lazyView(() => import("../trace/TraceView"));
const ImpactView = lazyView(() => import("../impact/ImpactView"));
const VersionsView = lazyView(() => import("../versions/VersionsView"));
const TypeDiagram = lazyView(() => import("../diagram/TypeDiagram"));
const Objects = lazyView(() => import("../objects/Objects"));
const Overview = lazyView(() => import("./Overview"));

function tabsOf(kind: AssetKind): Tab[] {
  if (kind === "DATASET") return ["overview", "graph", "fields", "trace", "impact", "versions"];
  if (kind === "OBJECT_TYPE") return ["overview", "objects", "diagram", "graph"];
  return ["overview", "graph", "impact"];
}

export function AssetPage({ id, tab }: { id: string; tab: string }) {
  const gone = (
    <Empty title="There is no such asset" whole>
      It is gone, or hidden from you.
    </Empty>
  );
  return (
    <Answered of={useAnswer(ASSET, { id }, ({ node }) => having(node, "kind"))} gone={gone} whole>
      {(asset) => <Views asset={asset} tab={tabsOf(asset.kind).find((known) => known === tab) ?? "graph"} />}
    </Answered>
  );
}

function Views({ asset, tab }: { asset: Extract<AssetQuery["node"], { kind: unknown }>; tab: Tab }) {
  const { id, name, droppedAt } = asset;
  const [field, asOf] = [useParam("field"), useAsOf()];
  return (
    <>
      <Heading
        kind={kindOf(asset)}
        name={name}
        about={
          <>
            {joined("datasetType" in asset ? words(asset.datasetType) : KINDS[asset.kind].label, placeOf(asset))}
            <Tags tags={asset.tags} />
            {droppedAt && !isLater(droppedAt, asOf) && <Tags tags={[`dropped ${ago(droppedAt)}`]} tone="bad" />}
          </>
        }
        tabs={tabsOf(asset.kind).map((other) => ({
          label: words(other),
          to: assetAddress(id, other, { field }),
          current: other === tab,
        }))}
      />
      {tab === "versions" ? <VersionTimes id={id} /> : <LineageTimes id={id} tab={tab} />}
      {tab === "overview" && <Overview id={id} />}
      {tab === "graph" && <GraphView id={id} />}
      {tab === "fields" && <FieldsView id={id} />}
      {tab === "trace" && <TraceView id={id} />}
      {tab === "impact" && <ImpactView id={id} name={name} />}
      {tab === "versions" && <VersionsView id={id} />}
      {tab === "diagram" && <TypeDiagram id={id} name={name} />}
      {tab === "objects" && <Objects type={name} />}
    </>
  );
}

/** The time bar, with the changes in as much of the graph as the view shows. */
function LineageTimes({ id, tab }: { id: string; tab: Tab }) {
  const { asOf, upstream, downstream } = useQuestion(id);
  const depths: Partial<Record<Tab, [number, number]>> = {
    graph: [upstream, downstream],
    trace: [MAX_DEPTH, MAX_DEPTH],
    impact: [0, MAX_DEPTH],
  };
  const [up, down] = depths[tab] ?? [1, 1];
  const found = useAnswer(LINEAGE_CHANGES, asOf ? { id, up, down } : null, ({ node }) =>
    having(node, "lineageChanges"),
  );
  const changes = partOf(found, ({ lineageChanges: { nodes, truncated, pageInfo } }) => ({
    partial: truncated || pageInfo.hasNextPage,
    moments: nodes.map(({ at, assets, assetCount }) => {
      const names = assets.slice(0, 2).map((asset) => asset.name);
      const more = assetCount - names.length;
      return { at, what: names.join(", ") + (more > 0 ? ` and ${number(more)} more` : "") };
    }),
  }));
  return <TimeBar changes={changes} />;
}

function VersionTimes({ id }: { id: string }) {
  const changes = partOf(useRecentVersions(useAsOf() && id), ({ nodes, pageInfo }) => ({
    partial: pageInfo.hasNextPage,
    moments: nodes.map((version) => ({ at: version.createdAt, what: `version ${version.number}` })),
  }));
  return <TimeBar changes={changes} />;
}
