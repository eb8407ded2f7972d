import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { TROUBLE_LINE } from "../trust/queries";
import { ASSET_NAME, PAGE_INFO, RUN_LINE } from "../ui/queries";

// A query for each part, so that none waits for one that counts the whole graph.

export const ANYTHING: Typed<Api.AnythingQuery, Api.AnythingQueryVariables> = gql`
  query Anything {
    assets(first: 1) { nodes { id } }
  }
`;

export const SUMMARY: Typed<Api.SummaryQuery, Api.SummaryQueryVariables> = gql`
  query Summary {
    summary { datasets columns edges columnEdges }
  }
`;

export const GROUPS: Typed<Api.GroupsQuery, Api.GroupsQueryVariables> = gql`
  query Groups($health: Boolean!) {
    rollup {
      truncated
      groups { ...GroupName assetCount troubledAssets @include(if: $health) }
      edges @skip(if: $health) { source { ...GroupName } target { ...GroupName } }
    }
  }
  fragment GroupName on AssetGroup {
    kind namespace schema
  }
`;

export const OBJECT_TYPES: Typed<Api.ObjectTypesQuery, Api.ObjectTypesQueryVariables> = gql`
  query ObjectTypes($search: String, $first: Int!, $after: String) {
    objectTypes(search: $search, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { id name objectCount properties { id } }
    }
  }
  ${PAGE_INFO}
`;

export const ASSETS: Typed<Api.AssetsQuery, Api.AssetsQueryVariables> = gql`
  query Assets($kinds: [AssetKind!], $namespace: String, $schema: String, $search: String, $first: Int!, $after: String) {
    assets(kinds: $kinds, namespace: $namespace, schema: $schema, search: $search, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes {
        ...AssetName
        troubles { kind }
        ... on Dataset { datasetType rowCount lastSyncAt }
      }
    }
  }
  ${ASSET_NAME}
  ${PAGE_INFO}
`;

export const TROUBLES: Typed<Api.TroublesQuery, Api.TroublesQueryVariables> = gql`
  query Troubles($first: Int!, $after: String) {
    troubles(first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { ...TroubleLine } }
  }
  ${PAGE_INFO}
  ${TROUBLE_LINE}
`;

export const FINDINGS: Typed<Api.FindingsQuery, Api.FindingsQueryVariables> = gql`
  query Findings($kinds: [FindingKind!], $first: Int!, $after: String) {
    health(kinds: $kinds, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { kind since asset { ...AssetName } related { id name } column { name } version { number } }
    }
  }
  ${ASSET_NAME}
  ${PAGE_INFO}
`;

export const FAILED_RUNS: Typed<Api.FailedRunsQuery, Api.FailedRunsQueryVariables> = gql`
  query FailedRuns($first: Int!, $after: String) {
    runs(status: ABORTED, first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { ...RunLine } }
  }
  ${PAGE_INFO}
  ${RUN_LINE}
`;
