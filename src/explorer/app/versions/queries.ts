import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { LOAD, PAGE_INFO } from "../ui/queries";

export const RECENT_VERSIONS: Typed<Api.RecentVersionsQuery, Api.RecentVersionsQueryVariables> = gql`
  query RecentVersions($id: ID!) {
    node(id: $id) {
      ... on Dataset {
        versions(first: 200) { pageInfo { hasNextPage } nodes { number createdAt rowCount } }
      }
    }
  }
`;

export const VERSIONS: Typed<Api.VersionsQuery, Api.VersionsQueryVariables> = gql`
  query Versions($id: ID!, $asOf: DateTime, $first: Int!, $after: String) {
    node(id: $id) {
      ... on Dataset {
        version(asOf: $asOf) { number }
        versions(first: $first, after: $after) {
          totalCount pageInfo { ...Paging }
          nodes {
            ...Load
            createdAt rowCount prunedAt
            schemaChanges { kind }
            producer { ... on Sync { rowsAdded rowsChanged rowsRemoved } }
          }
        }
      }
    }
  }
  ${LOAD}
  ${PAGE_INFO}
`;

export const VERSION: Typed<Api.OneVersionQuery, Api.OneVersionQueryVariables> = gql`
  query OneVersion($id: ID!, $number: Int!) {
    node(id: $id) {
      ... on Dataset {
        version(number: $number) {
          ...Load
          createdAt confirmedAt rowCount rowsWritten prunedAt externalId
          schemaChanges { kind column before after }
          inputs { number dataset { id name } }
        }
      }
    }
  }
  ${LOAD}
`;

export const DIFF: Typed<Api.DiffQuery, Api.DiffQueryVariables> = gql`
  query Diff($id: ID!, $number: Int!, $first: Int!, $after: String) {
    node(id: $id) {
      ... on Dataset {
        version(number: $number) {
          diffSummary { added changed removed keyColumns hiddenColumns from { number } }
          diff(first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { kind rowKey: key before after } }
        }
      }
    }
  }
  ${PAGE_INFO}
`;
