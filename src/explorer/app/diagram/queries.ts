import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";

const SHEET = gql`
  fragment Sheet on Diagram {
    restricted
    nodes { key type name metadata nodeId position { x y } }
    edges { key type sourceKey targetKey metadata }
  }
`;

export const TYPE_DIAGRAM: Typed<Api.TypeDiagramQuery, Api.TypeDiagramQueryVariables> = gql`
  query TypeDiagram($name: String!) {
    objectType(name: $name) {
      id objectCount
      diagram(edits: true) { ...Sheet }
      objects(first: 8) { nodes { id key title } }
    }
  }
  ${SHEET}
`;

export const OBJECT_DIAGRAM: Typed<Api.ObjectDiagramQuery, Api.ObjectDiagramQueryVariables> = gql`
  query ObjectDiagram($type: String!, $key: String!) {
    object(type: $type, key: $key) {
      id key title
      objectType { id }
      diagram(edits: true) { ...Sheet }
    }
  }
  ${SHEET}
`;
