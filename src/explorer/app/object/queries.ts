import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { ORIGINS } from "../ui/queries";

const SOURCE = gql`
  fragment Source on LineageSource {
    __typename key
    ... on ProjectionSource {
      projection { id name role }
      datasetVersion { ...Version }
      row { line data }
      rowOrigins { ...Origins }
    }
    ... on EditSource { commit { ...Committed } }
    ... on TelemetrySource {
      projection { id name role }
      datasetVersion { ...Version }
      commit { ...Committed }
    }
  }
  fragment Version on DatasetVersion {
    ...Load
    createdAt
    dataset { id name }
    inputs { id number dataset { id name } }
    outOfDateReasons { kind dataset { id name } }
  }
  fragment Load on DatasetVersion {
    id number
    credential { id name service }
    restoredFrom { id number }
    producer { __typename id ... on Sync { syncType endedAt trigger requestedBy { type name } } }
  }
  fragment Committed on Commit {
    id committedAt
    requestedBy { type name }
    action { action run }
  }
  ${ORIGINS}
`;

export const OBJECT: Typed<Api.ObjectQuery, Api.ObjectQueryVariables> = gql`
  query Object($type: String!, $key: String!) {
    object(type: $type, key: $key) {
      id key title properties createdBy
      objectType { id name properties { id name displayName markings } }
      lineage {
        restricted
        sources { ...Source }
        existence { source { key } columns { ...ColumnName } }
        properties {
          name value removed changedAt
          source { __typename key ... on TelemetrySource { at } }
          column { ...ColumnName }
          ...Steps
          origins { ...Origins }
          inputVersions { ...InputVersion }
          candidates { value source { ...Source } column { ...ColumnName } }
          resolution { sourceAt editedAt }
        }
      }
      outgoing: links(first: 50) { ...Links }
      incoming: links(first: 50, incoming: true) { ...Links }
    }
  }
  fragment Links on LinkConnection {
    totalCount
    nodes {
      id createdBy
      linkType { id name }
      source { ...ObjectName }
      target { ...ObjectName }
      lineage {
        restricted
        existence { source { ...Source } columns { ...ColumnName } }
      }
    }
  }
  fragment InputVersion on DatasetVersion {
    id number
    dataset { id name }
    loadedIn { ...Load }
  }
  fragment Steps on PropertyExplanation {
    stepGaps
    steps { expressions target { ...ColumnName } }
  }
  fragment ObjectName on Object {
    id key title
    objectType { id name }
  }
  ${SOURCE}
`;
