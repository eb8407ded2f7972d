import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME } from "../ui/queries";

export const IMPACT: Typed<Api.ImpactQuery, Api.ImpactQueryVariables> = gql`
  query Impact($id: ID!, $first: Int!, $after: String) {
    node(id: $id) {
      id
      ... on Asset { impact { ...Reach } }
      ... on Column { impact { ...Reach } }
    }
  }
  fragment Reach on Impact {
    gaps restricted
    blindSpots { gap message origin span { line } asset { ...AssetName } }
    affected(first: $first, after: $after) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes {
        depth effect flows
        asset { ...AssetName tags }
        columns { id name }
        properties { id name }
      }
    }
  }
  ${ASSET_NAME}
`;

export const COLUMNS: Typed<Api.ColumnsQuery, Api.ColumnsQueryVariables> = gql`
  query Columns($id: ID!, $name: String!) {
    node(id: $id) {
      id
      ... on Dataset {
        columns { id name }
        column(name: $name) { id name }
      }
    }
  }
`;
