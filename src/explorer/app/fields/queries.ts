import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_MAPPING, ORIGINS, PAGE_INFO } from "../ui/queries";

export const FIELDS: Typed<Api.FieldsQuery, Api.FieldsQueryVariables> = gql`
  query Fields($id: ID!, $asOf: DateTime, $limit: Int!) {
    node(id: $id) {
      ... on Dataset {
        ...Tabled
        causes: lineage(upstreamDepth: 1, downstreamDepth: 0, asOf: $asOf, limit: $limit) { ...Hop }
        impacts: lineage(upstreamDepth: 0, downstreamDepth: 1, asOf: $asOf, limit: $limit) { ...Hop }
      }
    }
  }
  fragment Hop on LineageGraph {
    restricted truncatedBy
    nodes { asset { ...Tabled } }
    edges {
      source { id }
      target { id }
      derivations { capture columnsKnown }
      columns { ...ColumnMapping }
    }
  }
  fragment Tabled on Asset {
    ...AssetName
    ... on Dataset { datasetType columns(asOf: $asOf) { name dataType } }
    ... on ObjectType { properties { name propertyType: dataType } }
  }
  ${ASSET_NAME}
  ${COLUMN_MAPPING}
`;

export const PINNED: Typed<Api.PinnedQuery, Api.PinnedQueryVariables> = gql`
  query Pinned($id: ID!, $name: String!, $asOf: DateTime, $first: Int!, $causesAfter: String, $impactsAfter: String) {
    node(id: $id) {
      ... on Dataset {
        column(name: $name, asOf: $asOf) {
          name
          impact(depth: 1, asOf: $asOf) { gaps }
          upstream(asOf: $asOf, first: $first, after: $causesAfter) {
            totalCount restricted pageInfo { ...Paging }
            nodes { ...ColumnMapping source { dataset { ...AssetName } } }
          }
          downstream(asOf: $asOf, first: $first, after: $impactsAfter) {
            totalCount restricted pageInfo { ...Paging }
            nodes { ...ColumnMapping targetAsset { ...AssetName } }
          }
        }
      }
    }
  }
  ${ASSET_NAME}
  ${COLUMN_MAPPING}
  ${PAGE_INFO}
`;

export const COLUMN_FACTS: Typed<Api.ColumnFactsQuery, Api.ColumnFactsQueryVariables> = gql`
  query ColumnFacts($id: ID!, $name: String!, $asOf: DateTime) {
    node(id: $id) {
      ... on Dataset {
        column(name: $name, asOf: $asOf) {
          markings description
          origins(asOf: $asOf) { ...Origins }
          constants(asOf: $asOf)
          countedRows(asOf: $asOf) { expressions }
          upstream(asOf: $asOf, first: 1000) {
            restricted pageInfo { hasNextPage }
            nodes { flows expressions source { ...ColumnName } }
          }
        }
      }
    }
  }
  ${ORIGINS}
`;

export const COLUMN_NAMES: Typed<Api.ColumnNamesQuery, Api.ColumnNamesQueryVariables> = gql`
  query ColumnNames($id: ID!, $name: String!, $asOf: DateTime) {
    node(id: $id) {
      id
      ... on Dataset {
        columns(asOf: $asOf) { name }
        column(name: $name, asOf: $asOf) { id name }
      }
    }
  }
`;
