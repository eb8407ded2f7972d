// Numbers that keep their digits on their way into GraphiQL and out of it.
import { useGraphiQL, useGraphiQLPluginContext } from "@graphiql/react";
import { useEffect } from "react";
import { keepDigits, parseJson } from "../app/api/json";

/** A reviver for results. The JSON view writes a long number with `toJSON`, and the Table view with `toString`. */
export function showDigits(key: string, value: unknown, context?: { source: string }): unknown {
  const kept = keepDigits(key, value, context);
  if (kept === value) return value;
  // A function, because the Table view shows any object as "Object {1}".
  return Object.assign(() => {}, { toJSON: () => kept, toString: () => JSON.stringify(kept) });
}

// Each matches strings too, so that nothing inside one is taken for a comment or a comma.
const COMMENTS = /("(?:\\.|[^"\\])*")|\/\/[^\r\n]*|\/\*.*?\*\//gs;
const TRAILING_COMMAS = /("(?:\\.|[^"\\])*")|,(?=\s*[}\]])/gs;

/** GraphiQL rounds the numbers of the Variables editor as it parses them, so its text is parsed again. */
export function useExactVariables() {
  const editor = useGraphiQL((state) => state.variableEditor);
  const { transport } = useGraphiQLPluginContext();
  useEffect(
    () =>
      transport?.onBeforeSend((request) => {
        if (!request.variables || !editor) return request;
        const json = editor.getValue().replace(COMMENTS, "$1").replace(TRAILING_COMMAS, "$1");
        return { ...request, variables: parseJson(json) as Record<string, unknown> };
      }),
    [editor, transport],
  );
}
