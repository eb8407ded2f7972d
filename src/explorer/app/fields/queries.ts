import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_MAPPING, ORIGINS } from "../ui/queries";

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

export const FIELD_ORIGINS: Typed<Api.FieldOriginsQuery, Api.FieldOriginsQueryVariables> = gql`
  query FieldOrigins($id: ID!, $name: String!, $asOf: DateTime) {
    node(id: $id) {
      id
      ... on Dataset {
        column(name: $name, asOf: $asOf) {
          id markings
          origins(asOf: $asOf) { ...Origins }
        }
      }
    }
  }
  ${ORIGINS}
`;
