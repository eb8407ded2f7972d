import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";

export const ANALYSIS: Typed<Api.AnalysisQuery, Api.AnalysisQueryVariables> = gql`
  query Analysis($sql: String!, $dialect: String, $namespace: String) {
    analyzeSql(sql: $sql, dialect: $dialect, namespace: $namespace) {
      problems { message span { line column } }
      statements {
        target inputs columnsKnown
        columns { name expression inputs { dataset column flows } }
        rowInputs { dataset column flows }
      }
    }
  }
`;
