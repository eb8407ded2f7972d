// The links to an asset, a column and an object, as every view shows them.
import type { AssetNameFragment, ColumnNameFragment } from "../generated";
import { assetAddress, Link, objectAddress, type Params, type Tab } from "../shell/router";
import { type Kind, KindIcon } from "./kinds";

type Named = AssetNameFragment & { datasetType?: string };

export const kindOf = (asset: Named): Kind => (asset.datasetType === "TIME_SERIES" ? "TIME_SERIES" : asset.kind);

export const placeOf = ({ namespace }: { namespace: string }) => (namespace === "default" ? null : namespace);

export function AssetLink({ asset, tab = "graph", params }: { asset: Named; tab?: Tab; params?: Params }) {
  return (
    <Link className="named" to={assetAddress(asset.id, tab, params)}>
      <KindIcon kind={kindOf(asset)} />
      <span>
        {asset.name} {placeOf(asset) && <small>{asset.namespace}</small>}
      </span>
    </Link>
  );
}

export function ColumnLink({ column: { name, dataset } }: { column: ColumnNameFragment }) {
  return (
    <Link className="chip" to={assetAddress(dataset.id, "fields", { field: name })}>
      <span className="muted">{dataset.name}.</span>
      {name}
    </Link>
  );
}

interface NamedObject {
  key: string;
  title?: string | null;
  objectType: { name: string };
}

export function ObjectLink({ object: { key, title, objectType } }: { object: NamedObject }) {
  return (
    <span>
      <Link className="link" to={objectAddress(objectType.name, key)}>
        {title ?? key}
      </Link>{" "}
      <small>
        {objectType.name} {title && title !== key && key}
      </small>
    </span>
  );
}
