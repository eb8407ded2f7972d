// The one way in which views ask the API.
import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { skipToken, useQuery } from "@apollo/client/react";

export interface Answer<T> {
  /** Undefined before the first answer and after a failure. Null where the thing is gone or hidden. */
  data: T | null | undefined;
  /** Whether `data` answers an earlier question, and a newer answer is on its way. */
  stale: boolean;
  error?: Error | undefined;
  retry?: () => void;
}

/** Asks whenever the variables change, and not while they are null. `pick` takes the part that the view shows. */
export function useAnswer<Data, Variables extends OperationVariables, T>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables> | null,
  pick: (data: Data) => T | null | undefined,
): Answer<T> {
  const options = (variables ? { variables } : skipToken) as useQuery.Options<Data, Variables>;
  const { data, previousData, error, loading, refetch } = useQuery(query, options);
  const shown = (variables && !error ? (data ?? previousData) : undefined) as Data | undefined;
  return {
    data: shown === undefined ? undefined : (pick(shown) ?? null),
    stale: loading,
    error: variables && !loading ? error : undefined,
    // A retry that fails shows through `error` again.
    retry: () => void refetch().catch(() => {}),
  };
}

/** The same answer, narrowed to a part of it. */
export const partOf = <T, Part>(answer: Answer<T>, pick: (data: T) => Part | null | undefined): Answer<Part> => ({
  ...answer,
  data: answer.data === undefined ? undefined : answer.data && (pick(answer.data) ?? null),
});

/** A `node`, if it is of a type that has this field. */
export function having<Node extends object, Field extends string>(node: Node | null | undefined, field: Field) {
  return node && field in node ? (node as Extract<Node, Record<Field, unknown>>) : null;
}
