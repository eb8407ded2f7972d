import { having, useAnswer } from "../api/answers";
import { RECENT_VERSIONS } from "./queries";

/** A dataset's latest versions, as many as a chart or the time bar can show. */
export const useRecentVersions = (id: string | null) =>
  useAnswer(RECENT_VERSIONS, id ? { id } : null, ({ node }) => having(node, "versions")?.versions);
