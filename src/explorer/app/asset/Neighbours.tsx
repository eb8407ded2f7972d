import type { ReactNode } from "react";
import { useAnswer } from "../api/answers";
import type { AssetNameFragment, SideFragment } from "../generated";
import { Items, List } from "../lists/List";
import type { Listing } from "../lists/listing";
import type { Tab } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { AssetLink } from "../ui/links";
import { NEIGHBOURS } from "./queries";

interface Props {
  id: string;
  side: "upstream" | "downstream";
  listing: Listing;
  tab: Tab;
  action?: (neighbour: AssetNameFragment) => ReactNode;
}

/** All that an asset reads, or all that reads it. */
export function Neighbours({ id, side, listing, tab, action }: Props) {
  const up = side === "upstream";
  const variables = { id, up, asOf: useAsOf(), search: listing.search, ...listing.page };
  const page = useAnswer(NEIGHBOURS, variables, ({ node }) => (node as Record<string, SideFragment> | null)?.[side]);
  return (
    <List title={up ? "Reads" : "Read by"} listing={listing} of={page} filtered empty="Nothing that is known.">
      {(assets) => (
        <Items of={assets}>
          {(asset) => (
            <span className="apart">
              <AssetLink asset={asset} tab={tab} />
              {action?.(asset)}
            </span>
          )}
        </Items>
      )}
    </List>
  );
}
