import { useQuery } from "@apollo/client/react";
import { VIEWER } from "../shell/queries";

/** Who is asking. Undefined until the server has said. It is asked once for each token. */
export const useViewer = () => useQuery(VIEWER, { fetchPolicy: "cache-first" }).data?.viewer;

/** Tells whether the viewer may see values with these markings. Until that is known, it says no to any marking. */
export function useIsCleared(): (markings: readonly string[]) => boolean {
  const viewer = useViewer();
  return (markings) => markings.every((marking) => viewer?.admin || viewer?.clearances.includes(marking));
}
