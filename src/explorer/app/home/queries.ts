import { gql, type TypedDocumentNode as Typed } from "@apollo/client";
import type * as Api from "../generated";
import { RUN_LINE } from "../ui/queries";

export const HOME: Typed<Api.HomeQuery, Api.HomeQueryVariables> = gql`
  query Home($after: String) {
    objectTypes(first: 100) { totalCount nodes { ...AssetName objectCount properties { id } } }
    datasets(first: 25, after: $after) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { ...AssetName datasetType rowCount lastSyncAt }
    }
    runs(status: ABORTED, first: 5) { totalCount nodes { ...RunLine } }
    assets(kinds: [CREDENTIAL, DASHBOARD, ML_MODEL], first: 12) { totalCount nodes { ...AssetName } }
  }
  ${RUN_LINE}
`;

/** On its own, since it counts the whole graph and the lists need not wait for that. */
export const SUMMARY: Typed<Api.SummaryQuery, Api.SummaryQueryVariables> = gql`
  query Summary {
    summary { datasets columns edges columnEdges }
  }
`;
