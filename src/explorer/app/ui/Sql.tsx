// Only colours: the text is shown as it was written.
const KEYWORDS =
  "and|as|by|case|create|distinct|else|end|from|full|group|having|in|inner|insert|into|is|join|left|limit|merge|not|null|on|or|order|over|partition|replace|right|select|set|table|then|union|update|using|view|when|where|with";
const TOKEN = new RegExp(`('[^']*'|--.*|\\b(?:${KEYWORDS})\\b)`, "gi");

export function Sql({ text }: { text: string }) {
  return (
    <pre className="sql" tabIndex={0}>
      {text.split(TOKEN).map((part, index) =>
        index % 2 ? (
          <span key={index} className={part.startsWith("'") ? "literal" : part.startsWith("-") ? "muted" : "keyword"}>
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </pre>
  );
}
