import type { Gap } from "../generated";

export const GAPS: Record<Gap, string> = {
  DEPTH: "The list is cut off at a depth.",
  LIMIT: "The list is cut off at the server's limit.",
  HIDDEN: "Some affected assets are hidden from you.",
  COLUMNS_UNKNOWN: "A step has no column lineage, so all that follows it may change.",
  UNTRACED: "Something that may read this was not understood.",
};
