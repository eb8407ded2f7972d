// What the SQL page is given. The text is in the address's fragment, which no server or proxy sees or limits.
import { useEffect, useState } from "react";
import { address } from "../shell/router";
import { useSettled } from "../ui/useSettled";

export interface Draft {
  sql: string;
  dialect: string;
  namespace: string;
}

const PARTS = ["sql", "dialect", "namespace"] as const;

/** The page that edits a stored script. */
export const scriptAddress = (origin: string) => address("/sql", { origin });

function fromAddress(base: Draft): Draft {
  const params = new URLSearchParams(location.hash.slice(1));
  return {
    ...base,
    ...Object.fromEntries(PARTS.flatMap((part) => (params.has(part) ? [[part, params.get(part)]] : []))),
  };
}

/** The draft as it is typed, the way to change it, and the draft once the typing has paused. */
export function useDraft(base: Draft) {
  const [draft, setDraft] = useState(() => fromAddress(base));
  const settled = useSettled(draft, 300);
  useEffect(() => {
    const changed = new URLSearchParams(
      PARTS.flatMap((part) => (settled[part] === base[part] ? [] : [[part, settled[part]]])),
    );
    history.replaceState(null, "", location.pathname + location.search + (changed.size ? `#${changed}` : ""));
  }, [settled, base]);
  useEffect(() => {
    const restore = () => setDraft(fromAddress(base));
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, [base]);
  return [draft, (change: Partial<Draft>) => setDraft((last) => ({ ...last, ...change })), settled] as const;
}
