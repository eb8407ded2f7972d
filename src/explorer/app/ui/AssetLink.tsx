import type { AssetNameFragment } from "../generated";
import { assetAddress, Link, type Tab } from "../shell/router";
import { type Kind, KindIcon } from "./kinds";

type Named = AssetNameFragment & { datasetType?: string };

export const kindOf = (asset: Named): Kind => (asset.datasetType === "TIME_SERIES" ? "TIME_SERIES" : asset.kind);

export const placeOf = ({ namespace }: Named) => (namespace === "default" ? null : namespace);

export function AssetLink({ asset, tab = "graph" }: { asset: Named; tab?: Tab }) {
  return (
    <Link className="named" to={assetAddress(asset.id, tab)}>
      <KindIcon kind={kindOf(asset)} />
      <span>
        {asset.name} {placeOf(asset) && <small>{asset.namespace}</small>}
      </span>
    </Link>
  );
}
