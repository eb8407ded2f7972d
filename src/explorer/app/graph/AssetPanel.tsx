import { select } from "../canvas/Canvas";
import { assetAddress, Link } from "../shell/router";
import { kindOf, placeOf } from "../ui/AssetLink";
import { Badge, KindIcon } from "../ui/kinds";
import { Panel } from "../ui/Panel";
import { joined } from "../ui/text";
import { countsOf } from "./draw";
import { type Asset, edgeId, type Shown } from "./folding";

const LISTS = [
  ["Edges in", "target", "source"],
  ["Edges out", "source", "target"],
] as const;

export function AssetPanel({ asset, shown, asOf }: { asset: Asset; shown: Shown; asOf: string | null }) {
  return (
    <Panel title={asset.name} onClose={() => select(null)}>
      <div className="stack">
        <div className="line muted">
          <Badge kind={kindOf(asset)} /> {joined(placeOf(asset), countsOf(asset))}
        </div>
        {asset.description && <p>{asset.description}</p>}
      </div>
      <div className="line">
        <Link className="button" to={assetAddress(asset.id, "graph", { at: asOf })}>
          Centre here
        </Link>
        {asset.kind === "DATASET" && (
          <Link className="button" to={assetAddress(asset.id, "fields", { at: asOf })}>
            Fields
          </Link>
        )}
        <Link className="button" to={assetAddress(asset.id, asset.kind === "OBJECT_TYPE" ? "objects" : "impact")}>
          {asset.kind === "OBJECT_TYPE" ? "Objects" : "Impact"}
        </Link>
      </div>
      {LISTS.map(([title, near, far]) => {
        const edges = shown.edges.filter((edge) => edge[near].id === asset.id);
        return (
          edges.length > 0 && (
            <section key={title} className="stack">
              <h3>{title}</h3>
              {edges.map((edge) => {
                const other = shown.assets.get(edge[far].id)!;
                return (
                  <button key={other.id} className="named" onClick={() => select(edgeId(edge))}>
                    <KindIcon kind={kindOf(other)} />
                    <span className="clip">{other.name}</span>
                  </button>
                );
              })}
            </section>
          )
        );
      })}
    </Panel>
  );
}
