// The Headers editor. GraphiQL keeps one for each editor tab, and asks for the schema before anything is typed in it.
import { tryParseJSONC, useGraphiQL, useGraphiQLActions, useHeadersEditorState } from "@graphiql/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";

const TYPING_PAUSE_MS = 300;

export function authorizationIn(headers: Record<string, unknown> = {}): string | null {
  const found = Object.entries(headers).find(([name]) => name.toLowerCase() === "authorization");
  return found ? String(found[1]) : null;
}

/** The editor's Authorization header, as it stood at the last pause in typing that left valid JSON. */
export function useTypedAuthorization(): string | null {
  const [text] = useHeadersEditorState();
  const [authorization, setAuthorization] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => {
      try {
        setAuthorization(authorizationIn(tryParseJSONC(text)));
      } catch {
        // The editor marks the mistake, and no request is sent with it.
      }
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return authorization;
}

/** Fills the Headers editor of a tab that has no headers of its own with those that were typed last. */
export function useSharedHeaders() {
  const editor = useGraphiQL((state) => state.headerEditor);
  const tab = useGraphiQL((state) => state.tabs[state.activeTabIndex]?.id);
  const [text] = useHeadersEditorState();
  const typed = useRef("");
  const copies = useRef(new Map<string | undefined, string>());

  useEffect(() => {
    // A flush replaces the whole text: GraphiQL has changed tabs, or opened an entry of its history.
    const listener = editor?.onDidChangeModelContent(({ isFlush }) => {
      if (!isFlush) typed.current = editor.getValue();
    });
    return () => listener?.dispose();
  }, [editor]);

  useEffect(() => {
    const shown = editor?.getValue() ?? "";
    if (shown === typed.current || (shown !== "" && shown !== copies.current.get(tab))) return;
    copies.current.set(tab, typed.current);
    editor?.setValue(typed.current);
  }, [editor, tab, text]);
}

/** Asks again for a schema that was refused, whenever the editor's token changes. */
export function useSchemaOnceAuthorized() {
  const authorization = useTypedAuthorization();
  const { introspect } = useGraphiQLActions();
  const failure = useGraphiQL((state) => state.fetchError);
  const result = useGraphiQL((state) => state.responseEditor);
  const tried = useRef(authorization);

  const retry = useEffectEvent(() => {
    if (result?.getValue() === failure) result.setValue("");
    void introspect();
  });
  useEffect(() => {
    if (failure === null || tried.current === authorization) return;
    tried.current = authorization;
    retry();
  }, [authorization, failure]);
}
