import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { REVIEWED } from "../review/queries";
import { PAGE_INFO } from "../ui/queries";

export const ANALYSIS: Typed<Api.AnalysisQuery, Api.AnalysisQueryVariables> = gql`
  query Analysis($sql: String!, $dialect: String, $namespace: String) {
    analyzeSql(sql: $sql, dialect: $dialect, namespace: $namespace) {
      problems { message span { line column endLine endColumn } }
      statements {
        target inputs columnsKnown
        columns { name expressions inputs { ...Input } }
        rowInputs { ...Input }
      }
    }
  }
  fragment Input on SqlInput {
    dataset column flows conditions
  }
`;

export const REVIEW: Typed<Api.ReviewSqlQuery, Api.ReviewSqlQueryVariables> = gql`
  query ReviewSql($sql: String!, $origin: String!, $dialect: String, $namespace: String) {
    reviewSql(sql: $sql, origin: $origin, dialect: $dialect, namespace: $namespace) { ...Reviewed }
  }
  ${REVIEWED}
`;

export const SCRIPT: Typed<Api.StoredScriptQuery, Api.StoredScriptQueryVariables> = gql`
  query StoredScript($origin: String!) {
    script(origin: $origin) { sql dialect namespace }
  }
`;

export const SCRIPTS: Typed<Api.ScriptsQuery, Api.ScriptsQueryVariables> = gql`
  query Scripts($search: String, $first: Int!, $after: String) {
    scripts(search: $search, first: $first, after: $after) {
      totalCount pageInfo { ...Paging }
      nodes { origin }
    }
  }
  ${PAGE_INFO}
`;
