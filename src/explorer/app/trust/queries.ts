import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ASSET_NAME, RUN_LINE } from "../ui/queries";

export const CHECK_LINE = gql`
  fragment CheckLine on Check {
    id name status at failures message description
    column { id name }
    asset { ...AssetName }
  }
  ${ASSET_NAME}
`;

export const TROUBLE_LINE = gql`
  fragment TroubleLine on Trouble {
    kind effect
    asset { ...AssetName }
    check { ...CheckLine }
    run { ...RunLine }
  }
  ${CHECK_LINE}
  ${RUN_LINE}
`;

export const TRUSTED = gql`
  fragment Trusted on Trust {
    ok complete restricted passedChecks checksNotRun
    troubles { ...TroubleLine }
    relatedChecks { ...CheckLine }
  }
  ${TROUBLE_LINE}
`;

export const ASSET_TRUST: Typed<Api.AssetTrustQuery, Api.AssetTrustQueryVariables> = gql`
  query AssetTrust($id: ID!) {
    node(id: $id) {
      ... on Asset { trust { ...Trusted } }
    }
  }
  ${TRUSTED}
`;
