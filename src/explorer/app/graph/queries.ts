import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_MAPPING } from "../ui/queries";

export const WALK: Typed<Api.WalkQuery, Api.WalkQueryVariables> = gql`
  query Walk($id: ID!, $up: Int!, $down: Int!, $asOf: DateTime, $limit: Int!) {
    node(id: $id) {
      ... on Asset {
        lineage(upstreamDepth: $up, downstreamDepth: $down, asOf: $asOf, limit: $limit) { ...Walked }
      }
    }
  }
  fragment Walked on LineageGraph {
    truncatedBy restricted
    nodes { direction asset { ...GraphAsset } }
    edges { hiddenSteps source { id } target { id } derivations { capture } }
  }
  fragment GraphAsset on Asset {
    ...AssetName
    description droppedAt
    upstream(asOf: $asOf) { totalCount restricted }
    downstream(asOf: $asOf) { totalCount restricted }
    ... on Credential { service }
    ... on Dataset { datasetType rowCount columnCount }
    ... on ObjectType { color objectCount properties { id } }
  }
  ${ASSET_NAME}
`;

export const EDGE: Typed<Api.EdgeQuery, Api.EdgeQueryVariables> = gql`
  query Edge($id: ID!, $up: Int!, $down: Int!, $asOf: DateTime, $limit: Int!) {
    node(id: $id) {
      id
      ... on Asset {
        lineage(upstreamDepth: $up, downstreamDepth: $down, asOf: $asOf, limit: $limit) {
          edges {
            source { id }
            target { id }
            derivations { ...Account }
            columns { ...ColumnMapping }
          }
        }
      }
    }
  }
  fragment Account on Derivation {
    capture origin sql description columnsKnown updatedAt updatedBy
    pipeline { ...AssetName }
    problems { message }
  }
  ${ASSET_NAME}
  ${COLUMN_MAPPING}
`;
