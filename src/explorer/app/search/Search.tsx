import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useAnswer } from "../api/answers";
import type { SearchQuery } from "../generated";
import { matches as holds } from "../lists/listing";
import { address, assetAddress, Link, navigate, objectAddress } from "../shell/router";
import { Icon } from "../ui/Icon";
import { KindIcon, KINDS, type Kind } from "../ui/kinds";
import { joined } from "../ui/text";
import { useSettled } from "../ui/useSettled";
import { SEARCH } from "./queries";
import "./search.css";

interface Match {
  kind: Kind;
  name: string;
  place: string;
  to: string;
}

/** What is found by its name comes before an asset that is found by a column, a description or a near spelling. */
function matchesOf({ search, searchObjects, columns }: SearchQuery, text: string): Match[] {
  const assets = search.nodes.map(({ id, kind, name, namespace }) => ({
    kind,
    name,
    place: namespace === "default" ? KINDS[kind].label : namespace,
    to: assetAddress(id, "graph"),
  }));
  const more = [search, searchObjects, columns].some(({ pageInfo }) => pageInfo.hasNextPage);
  return [
    ...assets.filter(({ name }) => holds(name, text)),
    ...columns.nodes.map(({ name, dataset }) => ({
      kind: "COLUMN" as const,
      name,
      place: dataset.name,
      to: assetAddress(dataset.id, "fields", { field: name }),
    })),
    ...searchObjects.nodes.map(({ key, title, objectType }) => ({
      kind: "OBJECT" as const,
      name: title ?? key,
      place: joined(objectType.name, title !== key && key),
      to: objectAddress(objectType.name, key),
    })),
    ...assets.filter(({ name }) => !holds(name, text)),
    ...(more
      ? [{ kind: "LIST" as const, name: "There are more. See all", place: "", to: address("/search", { text }) }]
      : []),
  ];
}

export function Search() {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const [focused, setFocused] = useState(false);
  const [entered, setEntered] = useState(false);
  const wanted = useSettled(text.trim(), 80);
  const answer = useAnswer(SEARCH, wanted ? { text: wanted } : null, (data) => matchesOf(data, wanted));
  const matches = answer.data ?? [];
  const current = wanted === text.trim() && !answer.stale;
  const open = focused && text.trim() !== "";
  const chosen = matches[active]?.to;

  useEffect(() => {
    function focusOnSlash(event: globalThis.KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.matches("input, select, [contenteditable]");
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
    else if (event.key === "Escape" && text) {
      event.preventDefault();
      setText("");
    }
  }

  return (
    <div className="search">
      <Icon name="search" />
      <input
        ref={input}
        role="combobox"
        aria-label="Search"
        aria-expanded={open && matches.length > 0}
        aria-controls="matches"
        aria-activedescendant={open && chosen ? `match-${active}` : undefined}
        placeholder="Search datasets, columns, objects"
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
          className="box matches"
          onMouseDown={(event) => event.preventDefault()}
          onClickCapture={() => setTimeout(() => input.current?.blur())}
        >
          {matches.length > 0 && (
            <div id="matches" role="listbox" aria-label="Matches" aria-busy={!current}>
              {matches.map(({ kind, name, place, to }, index) => (
                <Link
                  key={to}
                  to={to}
                  id={`match-${index}`}
                  role="option"
                  aria-selected={index === active}
                  tabIndex={-1}
                  ref={index === active ? (option) => void option?.scrollIntoView({ block: "nearest" }) : undefined}
                >
                  <KindIcon kind={kind} />
                  <span>{name}</span> <small>{place}</small>
                </Link>
              ))}
            </div>
          )}
          {answer.error && <p role="alert">{answer.error.message}</p>}
          {!matches.length && !answer.error && (
            <p role="status">{current ? `Nothing matches “${wanted}”.` : "Searching…"}</p>
          )}
        </div>
      )}
    </div>
  );
}
