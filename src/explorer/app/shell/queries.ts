import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";

export const VIEWER: Typed<Api.ViewerQuery, Api.ViewerQueryVariables> = gql`
  query Viewer {
    viewer {
      admin clearances
      principal { name }
      sharedObject { key title objectType { name } }
    }
  }
`;
