import { skipToken, useQuery } from "@apollo/client/react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import type { SearchQuery } from "../generated";
import { Icon } from "../ui/Icon";
import { KindIcon, KINDS, type Kind } from "../ui/kinds";
import { explain } from "../ui/States";
import { useSettled } from "../ui/useSettled";
import { SEARCH } from "./queries";
import { assetAddress, Link, navigate } from "./router";

function matchesOf(data: SearchQuery | undefined): { kind: Kind; name: string; place: string; to: string }[] {
  if (!data) return [];
  return [
    ...data.search.nodes.map(({ id, kind, name, namespace }) => ({
      kind,
      name,
      place: namespace === "default" ? KINDS[kind].label : namespace,
      to: assetAddress(id, "graph"),
    })),
    ...data.columns.nodes.map(({ name, dataset }) => ({
      kind: "COLUMN" as const,
      name,
      place: dataset.name,
      to: assetAddress(dataset.id, "fields", { field: name }),
    })),
  ];
}

export function Search() {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const [focused, setFocused] = useState(false);
  const [entered, setEntered] = useState(false);
  const wanted = useSettled(text.trim(), 80);
  const result = useQuery(SEARCH, wanted ? { variables: { text: wanted } } : skipToken);
  const matches = matchesOf(result.data ?? result.previousData);
  const current = wanted === text.trim() && !result.loading;
  const open = focused && text.trim() !== "";
  const chosen = matches[active]?.to;

  useEffect(() => {
    function focusOnSlash(event: globalThis.KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
      if ((event.key === "/" && !typing) || (event.key === "k" && (event.metaKey || event.ctrlKey))) {
        event.preventDefault();
        input.current?.focus();
      }
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  // Enter waits for the matches of what was typed: a quick typist must not land on those of a prefix.
  useEffect(() => {
    if (!entered || !current || !chosen) return;
    input.current?.blur();
    navigate(chosen);
  }, [entered, current, chosen]);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches.length) {
      event.preventDefault();
      setActive((active + step + matches.length) % matches.length);
    } else if (event.key === "Enter") setEntered(open);
    else if (event.key === "Escape") input.current?.blur();
  }

  return (
    <div className="search">
      <Icon name="search" />
      <input
        ref={input}
        role="combobox"
        aria-label="Search"
        aria-expanded={open}
        aria-controls="matches"
        aria-activedescendant={open && chosen ? `match-${active}` : undefined}
        placeholder="Search datasets, columns, object types"
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setActive(0);
          setEntered(false);
        }}
        onFocus={(event) => {
          setFocused(true);
          event.target.select();
        }}
        onBlur={() => {
          setFocused(false);
          setEntered(false);
        }}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
      {open && (
        <div
          id="matches"
          role="listbox"
          tabIndex={-1}
          className="box"
          onMouseDown={(event) => event.preventDefault()}
          onClickCapture={() => setTimeout(() => input.current?.blur())}
        >
          {matches.map(({ kind, name, place, to }, index) => (
            <Link key={to} to={to} id={`match-${index}`} role="option" aria-selected={index === active} tabIndex={-1}>
              <KindIcon kind={kind} />
              <span className="clip">{name}</span>
              <small className="clip">{place}</small>
            </Link>
          ))}
          {result.error && <p role="alert">{explain(result.error)}</p>}
          {!matches.length && !result.error && <p>{current ? `Nothing matches “${wanted}”.` : "Searching…"}</p>}
        </div>
      )}
    </div>
  );
}
