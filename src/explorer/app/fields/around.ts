import type {
  AssetNameFragment,
  ColumnMappingFragment,
  FieldsQuery,
  HopFragment,
  PinnedQuery,
  TabledFragment,
} from "../generated";
import { kindOf } from "../ui/links";
import { fieldId, fieldIn, type FieldLineage, type Role, type Strand, type Table, tableId } from "./tables";

export type Dataset = Extract<FieldsQuery["node"], { causes: unknown }>;

export type Pinned = NonNullable<Extract<PinnedQuery["node"], { column: unknown }>["column"]>;

function tableOf(asset: TabledFragment | AssetNameFragment, role: Role): Table {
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

function strandOf(from: Table, to: Table, mapping: ColumnMappingFragment): Strand {
  const { source, target, targetProperty, flows, expressions, conditions } = mapping;
  const fed = (target ?? targetProperty)?.name ?? null;
  return { from: fieldIn(from, source.name), to: fieldIn(to, fed), flows, expressions, conditions };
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
      table.partial = edge.derivations.some(({ columnsKnown, capture }) => !columnsKnown && capture !== "SYNC");
      lineage.tables.push(table);
      lineage.strands.push(...edge.columns.map((mapping) => strandOf(from, to, mapping)));
    }
  }

  add("cause", dataset.causes);
  add("impact", dataset.impacts);
  return lineage;
}

/** A dataset with the neighbours of one of its columns, which that column's own edges give. */
export function aroundColumn(dataset: Dataset, { upstream, downstream }: Pinned): FieldLineage {
  const target = tableOf(dataset, "target");
  const tables = new Map([[target.id, target]]);
  function table(asset: AssetNameFragment, role: Role): Table {
    const fresh = tableOf(asset, role);
    return tables.get(fresh.id) ?? tables.set(fresh.id, fresh).get(fresh.id)!;
  }
  const strands = [
    ...upstream.nodes.map((edge) => strandOf(table(edge.source.dataset, "cause"), target, edge)),
    ...downstream.nodes.map((edge) => strandOf(target, table(edge.targetAsset, "impact"), edge)),
  ];
  return { tables: [...tables.values()], strands };
}
