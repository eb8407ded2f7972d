import type { FieldsQuery, HopFragment, TabledFragment } from "../generated";
import { kindOf } from "../ui/AssetLink";
import { fieldId, fieldIn, type FieldLineage, type Role, type Table, tableId } from "./tables";

export type Dataset = Extract<FieldsQuery["node"], { causes: unknown }>;

function tableOf(asset: TabledFragment, role: Role): Table {
  const { id: assetId, namespace, name } = asset;
  const table: Table = {
    id: tableId(role, asset.kind, namespace, name),
    role,
    kind: kindOf(asset),
    name,
    assetId,
    fields: [],
  };
  const properties =
    "properties" in asset ? asset.properties.map((each) => ({ ...each, dataType: each.propertyType })) : [];
  table.fields = ("columns" in asset ? asset.columns : properties).map((each) => ({
    id: fieldId(table, each.name),
    name: each.name,
    type: each.dataType?.toLowerCase(),
  }));
  return table;
}

/** A dataset with what it reads and what reads it. One that does both, or reads itself, gets a table in each role. */
export function around(dataset: Dataset): FieldLineage {
  const target = tableOf(dataset, "target");
  const lineage: FieldLineage = { tables: [target], strands: [] };

  function add(role: Role, { nodes, edges }: HopFragment) {
    const [near, far] = role === "cause" ? (["target", "source"] as const) : (["source", "target"] as const);
    for (const edge of edges) {
      const asset = nodes.find((node) => node.asset.id === edge[far].id)?.asset;
      if (edge[near].id !== dataset.id || !asset) continue;
      const table = tableOf(asset, role);
      const [from, to] = role === "cause" ? [table, target] : [target, table];
      lineage.tables.push(table);
      for (const { source, target: column, targetProperty, flows, expression } of edge.columns) {
        const fed = (column ?? targetProperty)?.name ?? null;
        lineage.strands.push({ from: fieldIn(from, source.name), to: fieldIn(to, fed), flows, expression });
      }
    }
  }

  add("cause", dataset.causes);
  add("impact", dataset.impacts);
  return lineage;
}
