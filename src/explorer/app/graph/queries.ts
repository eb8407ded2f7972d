import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_MAPPING } from "../ui/queries";

export const WALK: Typed<Api.WalkQuery, Api.WalkQueryVariables> = gql`
  query Walk($id: ID!, $up: Int!, $down: Int!, $asOf: DateTime, $past: Boolean!, $limit: Int!) {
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
    troubles @skip(if: $past) { kind }
    upstream(asOf: $asOf) { totalCount restricted }
    downstream(asOf: $asOf) { totalCount restricted }
    ... on Credential { service }
    ... on Dataset {
      datasetType rowCount columnCount
      then: version(asOf: $asOf) @include(if: $past) { rowCount }
    }
    ... on ObjectType { color objectCount properties { id } }
  }
  ${ASSET_NAME}
`;

export const EDGE: Typed<Api.EdgeQuery, Api.EdgeQueryVariables> = gql`
  query Edge($source: ID!, $target: ID!, $asOf: DateTime) {
    edge(source: $source, target: $target, asOf: $asOf) {
      source { ...AssetName }
      target { ...AssetName }
      derivations { ...Derived }
      columns { ...ColumnMapping }
    }
  }
  fragment Derived on Derivation {
    capture origin sql description columnsKnown updatedAt updatedBy
    pipeline { ...AssetName }
    problems { message }
  }
  ${ASSET_NAME}
  ${COLUMN_MAPPING}
`;

export const WAY: Typed<Api.WayQuery, Api.WayQueryVariables> = gql`
  query Way($from: ID!, $to: ID!) {
    node(id: $from) {
      ... on Asset {
        paths(to: $to, limit: 1) { paths { hiddenSteps assets { id } } }
      }
    }
  }
`;

export const HAS_SCRIPT: Typed<Api.HasScriptQuery, Api.HasScriptQueryVariables> = gql`
  query HasScript($origin: String!) {
    script(origin: $origin) { origin }
  }
`;
