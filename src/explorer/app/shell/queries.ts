import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, COLUMN_NAME } from "../ui/queries";

export const VIEWER: Typed<Api.ViewerQuery, Api.ViewerQueryVariables> = gql`
  query Viewer {
    viewer { admin principal { name } }
  }
`;

export const SEARCH: Typed<Api.SearchQuery, Api.SearchQueryVariables> = gql`
  query Search($text: String!) {
    search(text: $text, first: 10) { nodes { ...AssetName } }
    columns(name: $text, first: 5) { nodes { ...ColumnName } }
  }
  ${ASSET_NAME}
  ${COLUMN_NAME}
`;
