// The one way in which lists are paged and filtered, whether the API cuts the pages or the browser does.
import { useState } from "react";
import type { Answer } from "../api/answers";
import { currentParams, type Params, setParams, useParams } from "../shell/router";
import { useSettled } from "../ui/useSettled";

export interface Page<Item> {
  nodes: readonly Item[];
  totalCount: number;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  restricted?: number;
}

interface Place {
  /** The cursor after each page before this one. The API pages only forwards, so this is the way back. */
  cursors: string[];
  text: string;
}

export interface Listing extends Place {
  size: number;
  go: (place: Place) => void;
  /** The variables of a paged field. */
  page: { first: number; after: string | null };
  /** The filter as a variable, once the typing has paused. */
  search: string | null;
}

function useListingAt(size: number, place: Place, go: Listing["go"]): Listing {
  const search = useSettled(place.text.trim(), 150) || null;
  return { ...place, size, go, page: { first: size, after: place.cursors.at(-1) ?? null }, search };
}

/** A list whose page and filter are in the address. Where a view has several, all but one have a `name`. */
export function useListing(size: number, name?: string): Listing {
  const params = useParams();
  const [after, filter] = name ? [`${name}.after`, `${name}.filter`] : ["after", "filter"];
  const place = { cursors: params.getAll(after), text: params.get(filter) ?? "" };
  return useListingAt(size, place, ({ cursors, text }) =>
    // The filter changes at each letter, which must not fill the history.
    setParams({ [after]: cursors, [filter]: text || null }, { replace: text !== place.text }),
  );
}

/** A list among the details of a selection, which starts afresh with each. */
export function useLocalListing(size: number): Listing {
  return useListingAt(size, ...useState<Place>({ cursors: [], text: "" }));
}

/** The parameters that turn every list of the view to its first page. A cursor holds only for its own question. */
export const firstPages = (): Params =>
  Object.fromEntries(
    [...currentParams().keys()].filter((name) => /(^|\.)after$/.test(name)).map((name) => [name, null]),
  );

/** Whether a name holds each word of a filter, as the API's `search` has it. */
export function matches(name: string, filter: string): boolean {
  const folded = name.toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => folded.includes(word));
}

/** The listing's page of items that are all here. */
export function pageOf<Item>(
  { cursors, size, text }: Listing,
  items: readonly Item[],
  nameOf?: (item: Item) => string,
): Answer<Page<Item>> {
  const found = nameOf ? items.filter((item) => matches(nameOf(item), text)) : items;
  const end = (cursors.length + 1) * size;
  const pageInfo = { hasNextPage: found.length > end, endCursor: String(end) };
  return { data: { nodes: found.slice(end - size, end), totalCount: found.length, pageInfo }, stale: false };
}
