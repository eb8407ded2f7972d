// CodeMirror, with the API's problems marked in the text.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { MSSQL, MySQL, PLSQL, PostgreSQL, type SQLDialect, SQLite, StandardSQL } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";

type Span = Record<"line" | "column" | "endLine" | "endColumn", number>;

export interface Problem {
  message: string;
  span: Span | null;
}

export interface EditorHandle {
  /** Selects a place in the text, and gives the editor the keyboard. */
  show: (span: Span) => void;
}

interface Props {
  text: string;
  dialect: string;
  /** Null while those of this text are not known yet. The marks that there are then move with the text. */
  problems: readonly Problem[] | null;
  onChange: (text: string) => void;
  ref: Ref<EditorHandle>;
}

const GRAMMARS: Record<string, SQLDialect> = {
  postgres: PostgreSQL,
  redshift: PostgreSQL,
  duckdb: PostgreSQL,
  mysql: MySQL,
  sqlite: SQLite,
  tsql: MSSQL,
  oracle: PLSQL,
};

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName, tags.bool, tags.null], color: "var(--violet)" },
  { tag: [tags.string, tags.number], color: "var(--good)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const grammar = new Compartment();

/** The API counts characters from 1 and includes the last. The editor counts UTF-16 units from 0. */
function rangeOf(text: Text, { line, column, endLine, endColumn }: Span) {
  function offset(number: number, characters: number) {
    const found = text.line(Math.min(Math.max(number, 1), text.lines));
    return found.from + [...found.text].slice(0, Math.max(characters, 0)).join("").length;
  }
  const from = offset(line, column - 1);
  return { from, to: Math.max(from, offset(endLine, endColumn)) };
}

export function Editor({ text, dialect, problems, onChange, ref }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const firstText = useEffectEvent(() => text);

  useEffect(() => {
    const view = new EditorView({
      parent: frame.current!,
      doc: firstText(),
      extensions: [
        lintGutter(),
        lineNumbers(),
        history(),
        bracketMatching(),
        grammar.of([]),
        syntaxHighlighting(COLOURS),
        placeholder("Paste a query or a script"),
        // Tab is left to the browser, so that the keyboard can leave the editor.
        keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
      ],
    });
    editor.current = view;
    view.focus();
    return () => view.destroy();
  }, []);

  useEffect(() => {
    const view = editor.current!;
    if (!view.state.doc.eq(view.state.toText(text)))
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
  }, [text]);

  useEffect(() => {
    editor.current!.dispatch({ effects: grammar.reconfigure((GRAMMARS[dialect] ?? StandardSQL).language) });
  }, [dialect]);

  useEffect(() => {
    if (!problems) return;
    const view = editor.current!;
    const marks = problems.flatMap(({ message, span }) =>
      span ? { ...rangeOf(view.state.doc, span), severity: "error" as const, message } : [],
    );
    view.dispatch(setDiagnostics(view.state, marks));
  }, [problems]);

  useImperativeHandle(ref, () => ({
    show(span) {
      const view = editor.current!;
      const { from, to } = rangeOf(view.state.doc, span);
      view.dispatch({
        selection: { anchor: to, head: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
      view.focus();
    },
  }));

  return <div ref={frame} className="editor" />;
}
