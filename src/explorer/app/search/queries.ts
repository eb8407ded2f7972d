import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_NAME, OBJECT_NAME, PAGE_INFO } from "../ui/queries";

export const SEARCH: Typed<Api.SearchQuery, Api.SearchQueryVariables> = gql`
  query Search($text: String!) {
    search(text: $text, first: 8) { pageInfo { hasNextPage } nodes { ...AssetName } }
    searchObjects(text: $text, first: 4) { pageInfo { hasNextPage } nodes { ...ObjectName } }
    columns(name: $text, first: 4) { pageInfo { hasNextPage } nodes { ...ColumnName } }
  }
  ${ASSET_NAME}
  ${COLUMN_NAME}
  ${OBJECT_NAME}
`;

export const FOUND_ASSETS: Typed<Api.FoundAssetsQuery, Api.FoundAssetsQueryVariables> = gql`
  query FoundAssets($text: String!, $first: Int!, $after: String) {
    search(text: $text, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { ...AssetName description }
    }
  }
  ${ASSET_NAME}
  ${PAGE_INFO}
`;

export const FOUND_OBJECTS: Typed<Api.FoundObjectsQuery, Api.FoundObjectsQueryVariables> = gql`
  query FoundObjects($text: String!, $first: Int!, $after: String) {
    searchObjects(text: $text, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { ...ObjectName }
    }
  }
  ${OBJECT_NAME}
  ${PAGE_INFO}
`;

export const FOUND_COLUMNS: Typed<Api.FoundColumnsQuery, Api.FoundColumnsQueryVariables> = gql`
  query FoundColumns($text: String!, $first: Int!, $after: String) {
    columns(name: $text, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { ...ColumnName }
    }
  }
  ${COLUMN_NAME}
  ${PAGE_INFO}
`;
