import { gql } from "@apollo/client";

export const PAGE_INFO = gql`
  fragment Paging on PageInfo {
    hasNextPage endCursor
  }
`;

export const OBJECT_NAME = gql`
  fragment ObjectName on Object {
    id key title
    objectType { id name }
  }
`;

export const ASSET_NAME = gql`
  fragment AssetName on Asset {
    __typename id kind namespace name
  }
`;

export const COLUMN_NAME = gql`
  fragment ColumnName on Column {
    id name
    dataset { id name }
  }
`;

export const ORIGINS = gql`
  fragment Origins on ColumnSet {
    complete restricted
    columns { ...ColumnName }
  }
  ${COLUMN_NAME}
`;

export const COLUMN_MAPPING = gql`
  fragment ColumnMapping on ColumnEdge {
    flows expressions conditions
    source { id name }
    target { id name }
    targetProperty { id name }
  }
`;

export const RUN_LINE = gql`
  fragment RunLine on Run {
    __typename id status startedAt endedAt error
    ... on Sync { syncType dataset { ...AssetName } }
    ... on PipelineRun { pipeline { ...AssetName } }
    ... on ProjectionRun { projection { id objectType { ...AssetName } } }
  }
  ${ASSET_NAME}
`;

export const LOAD = gql`
  fragment Load on DatasetVersion {
    id number credentialRestricted
    credential { id name service }
    restoredFrom { id number }
    producer {
      __typename id
      ... on Sync { syncType endedAt trigger requestedBy { type name } }
      ... on PipelineRun { pipeline { id name } }
    }
  }
`;
