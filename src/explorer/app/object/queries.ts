import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { TRUSTED } from "../trust/queries";
import { LOAD, OBJECT_NAME, ORIGINS, PAGE_INFO } from "../ui/queries";

// A query that can be about the past has two root fields, `now` and `then`, of which `$past` chooses one.
// `$at` must have a value even where it is not used.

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
  fragment Committed on Commit {
    id committedAt
    requestedBy { type name }
    action { action run }
  }
  ${LOAD}
  ${ORIGINS}
`;

export const OBJECT: Typed<Api.ObjectQuery, Api.ObjectQueryVariables> = gql`
  query Object($type: String!, $key: String!) {
    object(type: $type, key: $key, includeDeleted: true) {
      key title exists
      objectType { id name restrictedLinkTypes properties { name displayName markings telemetry } }
    }
  }
`;

export const VALUES: Typed<Api.ValuesQuery, Api.ValuesQueryVariables> = gql`
  query Values($type: String!, $key: String!, $past: Boolean!, $at: DateTime! = "1970-01-01T00:00:00Z") {
    now: object(type: $type, key: $key) @skip(if: $past) { title properties lineage { ...Explained } }
    then: objectAt(type: $type, key: $key, at: $at) @include(if: $past) { title properties lineage { ...Explained } }
  }
  fragment Explained on ObjectLineage {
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
  fragment InputVersion on DatasetVersion {
    id number
    dataset { id name }
    loadedIn { ...Load }
  }
  fragment Steps on PropertyExplanation {
    stepGaps
    steps { flows expressions hiddenSteps source { ...ColumnName } target { ...ColumnName } }
  }
  ${SOURCE}
`;

export const VALUE_TRUST: Typed<Api.ValueTrustQuery, Api.ValueTrustQueryVariables> = gql`
  query ValueTrust($type: String!, $key: String!, $name: String!, $past: Boolean!, $at: DateTime! = "1970-01-01T00:00:00Z") {
    now: object(type: $type, key: $key) @skip(if: $past) { lineage { ...ValueTrusted } }
    then: objectAt(type: $type, key: $key, at: $at) @include(if: $past) { lineage { ...ValueTrusted } }
  }
  fragment ValueTrusted on ObjectLineage {
    property(name: $name) { trust { ...Trusted } }
  }
  ${TRUSTED}
`;

export const INPUT_ROWS: Typed<Api.RowsBehindQuery, Api.RowsBehindQueryVariables> = gql`
  query RowsBehind(
    $type: String!, $key: String!, $name: String!, $first: Int!, $after: String,
    $past: Boolean!, $at: DateTime! = "1970-01-01T00:00:00Z"
  ) {
    now: object(type: $type, key: $key) @skip(if: $past) { lineage { ...Replayed } }
    then: objectAt(type: $type, key: $key, at: $at) @include(if: $past) { lineage { ...Replayed } }
  }
  fragment Replayed on ObjectLineage {
    property(name: $name) {
      inputRows {
        replay reason stored recomputed complete restricted
        inputs {
          role held absent sql
          dataset { id name }
          version { number }
          rows(first: $first, after: $after) { totalCount pageInfo { ...Paging } nodes { line data } }
        }
      }
    }
  }
  ${PAGE_INFO}
`;

export const HISTORY: Typed<Api.HistoryQuery, Api.HistoryQueryVariables> = gql`
  query History($type: String!, $key: String!, $property: String, $incoming: Boolean!, $first: Int!, $after: String) {
    object(type: $type, key: $key, includeDeleted: true) {
      history(property: $property, incoming: $incoming, first: $first, after: $after) {
        totalCount complete knownSince pageInfo { ...Paging }
        nodes {
          kind property before after at incoming redefined byErasure
          commit { kind requestedBy { name } action { action } }
          sync { dataset { id name } version { number } }
        }
      }
    }
  }
  ${PAGE_INFO}
`;

export const POINTS: Typed<Api.PointsQuery, Api.PointsQueryVariables> = gql`
  query Points($type: String!, $key: String!, $property: String!, $until: DateTime, $first: Int!) {
    object(type: $type, key: $key, includeDeleted: true) {
      points(property: $property, until: $until, first: $first) { pageInfo { hasNextPage } nodes { at value } }
    }
  }
`;

export const LINKS: Typed<Api.LinksQuery, Api.LinksQueryVariables> = gql`
  query Links($type: String!, $key: String!, $incoming: Boolean!, $search: String, $first: Int!, $after: String) {
    object(type: $type, key: $key) {
      links(incoming: $incoming, search: $search, first: $first, after: $after) {
        totalCount pageInfo { ...Paging }
        nodes {
          id
          linkType { name }
          source { ...ObjectName }
          target { ...ObjectName }
          lineage { existence { source { ...Source } } }
        }
      }
    }
  }
  ${OBJECT_NAME}
  ${PAGE_INFO}
  ${SOURCE}
`;

export const PAST_LINKS: Typed<Api.PastLinksQuery, Api.PastLinksQueryVariables> = gql`
  query PastLinks($type: String!, $key: String!, $at: DateTime!, $incoming: Boolean!, $first: Int!, $after: String) {
    objectAt(type: $type, key: $key, at: $at) {
      links(incoming: $incoming, first: $first, after: $after) {
        totalCount pageInfo { ...Paging }
        nodes { key linkType { name } objectType { name } }
      }
    }
  }
  ${PAGE_INFO}
`;

export const LINK: Typed<Api.OneLinkQuery, Api.OneLinkQueryVariables> = gql`
  query OneLink($id: ID!) {
    node(id: $id) {
      ... on Link {
        linkType { name }
        source { ...ObjectName }
        target { ...ObjectName }
        lineage { existence { source { ...Source } columns { ...ColumnName } } }
      }
    }
  }
  ${OBJECT_NAME}
  ${SOURCE}
`;
