import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, RUN_LINE } from "../ui/queries";

export const ASSET: Typed<Api.AssetQuery, Api.AssetQueryVariables> = gql`
  query Asset($id: ID!) {
    node(id: $id) {
      __typename id
      ...AssetName
      ... on Asset { tags droppedAt }
      ... on Dataset { datasetType }
    }
  }
  ${ASSET_NAME}
`;

export const OVERVIEW: Typed<Api.OverviewQuery, Api.OverviewQueryVariables> = gql`
  query Overview($id: ID!) {
    node(id: $id) {
      __typename id
      ... on Asset {
        description
        upstream(first: 12) { ...Neighbours }
        downstream(first: 12) { ...Neighbours }
      }
      ... on Credential { service credentialType syncSchedule }
      ... on Dashboard { url }
      ... on Pipeline { pipelineRuns: runs(first: 5) { nodes { ...RunLine } } }
      ... on Dataset {
        datasetType rowCount lastSyncAt
        version { id number }
        columns { id name dataType markings }
        runs(first: 5) { nodes { ...RunLine } }
      }
      ... on ObjectType {
        objectCount
        primaryKey { id name }
        properties { id name propertyType: dataType markings }
      }
    }
  }
  fragment Neighbours on AssetConnection {
    totalCount restricted
    nodes { ...AssetName }
  }
  ${RUN_LINE}
`;

export const OBJECTS: Typed<Api.ObjectsQuery, Api.ObjectsQueryVariables> = gql`
  query Objects($type: String!, $first: Int!, $after: String) {
    objectType(name: $type) {
      id
      primaryKey { id name }
      properties { id name displayName }
      objects(first: $first, after: $after) {
        totalCount
        pageInfo { hasNextPage endCursor }
        nodes { id key title properties }
      }
    }
  }
`;
