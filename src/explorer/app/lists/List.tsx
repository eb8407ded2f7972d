import { type ReactNode, useRef, useState } from "react";
import type { Answer } from "../api/answers";
import { Icon } from "../ui/Icon";
import { Section, type SectionProps } from "../ui/Section";
import { Answered, Hidden } from "../ui/States";
import { number } from "../ui/text";
import type { Listing, Page } from "./listing";
import "./lists.css";

interface Props<Item> extends SectionProps {
  listing: Listing;
  of: Answer<Page<Item>>;
  /** Whether it has a filter, which shows once the list is long. */
  filtered?: boolean | "always";
  /** What it says when it has no items. Without this, the whole list is left out then. */
  empty?: string;
  /** Stands between the heading and the items. */
  above?: ReactNode;
  children: (items: readonly Item[]) => ReactNode;
}

const WORTH_A_FILTER = 8;

/** A page of a list, with its length, its filter and the way to the other pages. */
export function List<Item>({ listing, of, filtered, empty, above, actions, children, ...section }: Props<Item>) {
  const top = useRef<HTMLElement>(null);
  const { text, cursors } = listing;
  const filtering = !!(text || listing.search);
  const total = of.data?.totalCount;
  if (!empty && !filtering && !of.error && !total && !of.data?.restricted) return null;

  const showTop = () => top.current?.querySelector("header")?.scrollIntoView({ block: "nearest" });
  // Emptying the filter must not take it away from under the keyboard.
  const hasFilter = filtered === "always" || (filtered && (filtering || of.stale || (total ?? 0) > WORTH_A_FILTER));
  const filter = hasFilter && (
    <Filter
      label={`Filter ${section.title}`}
      text={text}
      onChange={(next) => listing.go({ cursors: [], text: next })}
    />
  );
  return (
    <Section
      {...section}
      ref={top}
      total={total}
      actions={
        (filter || actions) && (
          <>
            {actions}
            {filter}
          </>
        )
      }
    >
      {above}
      <div className="box list">
        <Answered of={of}>
          {(page) => (
            <>
              {page.nodes.length > 0
                ? children(page.nodes)
                : (filtering || cursors.length > 0 || !page.restricted) && (
                    <p className="remark">
                      {cursors.length ? "This page is empty now." : filtering ? `Nothing matches “${text}”.` : empty}
                    </p>
                  )}
              {!!page.restricted && (
                <p className="remark">
                  <Hidden>{number(page.restricted)} hidden from you</Hidden>
                </p>
              )}
              <Pager title={section.title} listing={listing} page={page} busy={of.stale} onTurn={showTop} />
            </>
          )}
        </Answered>
      </div>
    </Section>
  );
}

export function Filter({ label, text, onChange }: { label: string; text: string; onChange: (text: string) => void }) {
  return (
    <span className="filter">
      <Icon name="search" />
      <input
        aria-label={label}
        placeholder="Filter"
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Escape" || !text) return;
          event.preventDefault();
          onChange("");
        }}
      />
    </span>
  );
}

interface PagerProps {
  title: string;
  listing: Listing;
  page: Page<unknown>;
  busy: boolean;
  onTurn?: () => void;
}

export function Pager({ title, listing, page: { totalCount, nodes, pageInfo }, busy, onTurn }: PagerProps) {
  const { cursors, size, text } = listing;
  if (!cursors.length && !pageInfo.hasNextPage) return null;
  const before = cursors.length * size;
  function turnTo(page: string[]) {
    listing.go({ text, cursors: page });
    onTurn?.();
  }
  // Not `disabled`, with which the button that reaches the last page would drop the keyboard's focus.
  const button = (name: string, possible: boolean, to: string[]) => (
    <button className="button" aria-disabled={!possible || busy} onClick={() => possible && !busy && turnTo(to)}>
      {name}
    </button>
  );
  return (
    <nav className="line pager" aria-label={`Pages of ${title}`}>
      <span className="muted">
        {!busy && nodes.length > 0 && `${number(before + 1)}–${number(before + nodes.length)} of ${number(totalCount)}`}
      </span>
      {totalCount > 2 * size && button("First", cursors.length > 0, [])}
      {button("Previous", cursors.length > 0, cursors.slice(0, -1))}
      {button("Next", pageInfo.hasNextPage, [...cursors, pageInfo.endCursor!])}
    </nav>
  );
}

/** Items one below the other. */
export function Items<Item>({ of, children }: { of: readonly Item[]; children: (item: Item) => ReactNode }) {
  return (
    <ul className="items">
      {of.map((item, place) => (
        <li key={place}>{children(item)}</li>
      ))}
    </ul>
  );
}

const FEW = 6;

/** Short things on one line: the first few, and the rest at a press. */
export function Few({ children }: { children: ReactNode[] }) {
  const [all, setAll] = useState(false);
  const folds = children.length > FEW + 1;
  return (
    <span className="line">
      {folds && !all ? children.slice(0, FEW) : children}
      {folds && (
        <button className="link" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Fewer" : `+ ${number(children.length - FEW)} more`}
        </button>
      )}
    </span>
  );
}
