import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { CHECK_LINE } from "../trust/queries";
import { ASSET_NAME, COLUMN_NAME, PAGE_INFO, RUN_LINE } from "../ui/queries";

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

export const LINEAGE_CHANGES: Typed<Api.LineageChangesQuery, Api.LineageChangesQueryVariables> = gql`
  query LineageChanges($id: ID!, $up: Int!, $down: Int!) {
    node(id: $id) {
      ... on Asset {
        lineageChanges(upstreamDepth: $up, downstreamDepth: $down, first: 200) {
          truncated pageInfo { hasNextPage }
          nodes { at assetCount assets { name } }
        }
      }
    }
  }
`;

export const OVERVIEW: Typed<Api.OverviewQuery, Api.OverviewQueryVariables> = gql`
  query Overview($id: ID!, $asOf: DateTime) {
    node(id: $id) {
      __typename id
      ... on Asset { description owners { name email } }
      ... on Credential { service credentialType syncSchedule }
      ... on Dashboard { url }
      ... on Pipeline { url }
      ... on Dataset {
        version(asOf: $asOf) { number createdAt rowCount }
        lastSyncAt
        checks { ...CheckLine }
        usage { ...Used topReaders { name reads } periods { since until } }
        columns(asOf: $asOf) {
          id name dataType markings tags description
          descriptionFrom { ...ColumnName }
          usage { ...Used }
        }
      }
      ... on ObjectType {
        objectCount restrictedLinkTypes
        primaryKey { name }
        properties { name propertyType: dataType markings columns { ...ColumnName } }
        linkTypes { name cardinality source { ...AssetName } target { ...AssetName } }
      }
    }
  }
  fragment Used on Usage {
    allReads readers lastReadAt complete
  }
  ${CHECK_LINE}
  ${COLUMN_NAME}
`;

export const NEIGHBOURS: Typed<Api.NeighboursQuery, Api.NeighboursQueryVariables> = gql`
  query Neighbours($id: ID!, $up: Boolean!, $asOf: DateTime, $search: String, $first: Int!, $after: String) {
    node(id: $id) {
      ... on Asset {
        upstream(asOf: $asOf, search: $search, first: $first, after: $after) @include(if: $up) { ...Side }
        downstream(asOf: $asOf, search: $search, first: $first, after: $after) @skip(if: $up) { ...Side }
      }
    }
  }
  fragment Side on AssetConnection {
    totalCount restricted pageInfo { ...Paging }
    nodes { ...AssetName }
  }
  ${ASSET_NAME}
  ${PAGE_INFO}
`;

export const RUNS: Typed<Api.RunsQuery, Api.RunsQueryVariables> = gql`
  query Runs($id: ID!, $first: Int!, $after: String) {
    node(id: $id) {
      ... on Pipeline {
        pipelineRuns: runs(first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { ...RunLine } }
      }
      ... on Dataset {
        runs(first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { ...RunLine } }
      }
    }
  }
  ${PAGE_INFO}
  ${RUN_LINE}
`;
