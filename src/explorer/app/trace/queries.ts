import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_MAPPING } from "../ui/queries";

export const TRACE: Typed<Api.TraceQuery, Api.TraceQueryVariables> = gql`
  query Trace($id: ID!, $asOf: DateTime, $depth: Int!, $limit: Int!) {
    node(id: $id) {
      ... on Column {
        id
        origins(asOf: $asOf) { complete }
        impact(asOf: $asOf) { gaps }
        sources: lineage(direction: UPSTREAM, depth: $depth, limit: $limit, asOf: $asOf) { ...Traced }
        readers: lineage(direction: DOWNSTREAM, depth: $depth, limit: $limit, asOf: $asOf) { ...Traced }
      }
    }
  }
  fragment Traced on ColumnGraph {
    truncated restricted
    nodes {
      column {
        id name
        dataset { ...AssetName }
        constants(asOf: $asOf)
        countedRows(asOf: $asOf) { expressions }
      }
    }
    edges { ...ColumnMapping hiddenSteps targetAsset { ...AssetName } }
  }
  ${ASSET_NAME}
  ${COLUMN_MAPPING}
`;
