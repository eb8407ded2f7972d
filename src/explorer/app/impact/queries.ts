import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { REVIEWED } from "../review/queries";
import { ASSET_NAME, PAGE_INFO } from "../ui/queries";

export const IMPACT: Typed<Api.ImpactQuery, Api.ImpactQueryVariables> = gql`
  query Impact($id: ID!, $asOf: DateTime) {
    node(id: $id) {
      ... on Asset { impact(asOf: $asOf) { ...Reach } }
      ... on Column { impact(asOf: $asOf) { ...Reach } }
    }
  }
  fragment Reach on Impact {
    complete gaps restricted
    affected(first: 1) { totalCount }
    owners { name email }
    blindSpots { message origin span { line } asset { ...AssetName } }
  }
  ${ASSET_NAME}
`;

export const AFFECTED: Typed<Api.AffectedQuery, Api.AffectedQueryVariables> = gql`
  query Affected($id: ID!, $asOf: DateTime, $search: String, $first: Int!, $after: String) {
    node(id: $id) {
      ... on Asset { impact(asOf: $asOf) { ...AffectedPage } }
      ... on Column { impact(asOf: $asOf) { ...AffectedPage } }
    }
  }
  fragment AffectedPage on Impact {
    complete gaps
    affected(search: $search, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes {
        depth effect flows
        asset { ...AssetName tags owners { name email } }
        columns { name }
        properties { name }
      }
    }
  }
  ${ASSET_NAME}
  ${PAGE_INFO}
`;

export const WHAT_IF: Typed<Api.WhatIfQuery, Api.WhatIfQueryVariables> = gql`
  query WhatIf($id: ID!, $change: ChangeKind!, $to: String) {
    node(id: $id) {
      ... on Column { whatIf(change: $change, to: $to) { ...Reviewed } }
    }
  }
  ${REVIEWED}
`;
