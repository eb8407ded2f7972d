import { setParams, useParams } from "../shell/router";
import { number } from "./text";

interface Page {
  totalCount: number;
  nodes: readonly unknown[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const useCursor = () => useParams().get("after");

/** The cursor is in the address, so the back button is the way to the page before. */
export function Pager({ page: { totalCount, nodes, pageInfo } }: { page: Page }) {
  const after = useCursor();
  if (!after && !pageInfo.hasNextPage) return null;
  return (
    <footer className="line pager">
      <span className="muted">
        {number(nodes.length)} of {number(totalCount)}
      </span>
      <button className="button" disabled={!after} onClick={() => setParams({ after: null })}>
        First page
      </button>
      <button
        className="button"
        disabled={!pageInfo.hasNextPage}
        onClick={() => setParams({ after: pageInfo.endCursor })}
      >
        Next page
      </button>
    </footer>
  );
}
