import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { PAGE_INFO } from "../ui/queries";

export const TYPE: Typed<Api.TypeQuery, Api.TypeQueryVariables> = gql`
  query Type($type: String!) {
    objectType(name: $type) {
      name
      primaryKey { name }
      titleProperty { name }
      properties { name displayName dataType markings }
    }
  }
`;

export const OBJECTS: Typed<Api.ObjectsQuery, Api.ObjectsQueryVariables> = gql`
  query Objects(
    $type: String!, $search: String, $where: [Condition!], $orderBy: [Ordering!], $first: Int!, $after: String
  ) {
    objectType(name: $type) {
      objects(search: $search, where: $where, orderBy: $orderBy, first: $first, after: $after) {
        totalCount pageInfo { ...Paging }
        nodes { key properties }
      }
    }
  }
  ${PAGE_INFO}
`;
