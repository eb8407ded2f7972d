// An object's links, today or at the chosen time.
import { having, useAnswer } from "../api/answers";
import { List } from "../lists/List";
import { useListing } from "../lists/listing";
import { useParam } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { Today } from "../time/Today";
import { Facts } from "../ui/Facts";
import { ObjectLink } from "../ui/links";
import { Panel } from "../ui/Panel";
import { Answered } from "../ui/States";
import { Chain } from "./Chain";
import { LINK, LINKS, PAST_LINKS } from "./queries";
import { SourceBadge } from "./SourceBadge";
import { choose, chooseNothing, useObjectKey } from "./subject";

export function Links({ incoming }: { incoming: boolean }) {
  const [asOf, chosen] = [useAsOf(), useParam("link")];
  const listing = useListing(25, incoming ? "incoming" : "outgoing");
  const variables = { ...useObjectKey(), incoming, ...listing.page };
  const now = useAnswer(LINKS, asOf ? null : { ...variables, search: listing.search }, (data) => data.object?.links);
  const then = useAnswer(PAST_LINKS, asOf ? { ...variables, at: asOf } : null, (data) => data.objectAt?.links);
  const title = incoming ? "Linked from" : "Links";
  if (asOf) {
    return (
      <List title={title} listing={listing} of={then}>
        {(links) => (
          <ul className="lines">
            {links.map((link, place) => (
              <li key={place}>
                <span className="muted">{link.linkType.name}</span>
                <ObjectLink object={link} />
              </li>
            ))}
          </ul>
        )}
      </List>
    );
  }
  return (
    <List title={title} listing={listing} of={now} filtered>
      {(links) => (
        <ul className="lines">
          {links.map(({ id, linkType, lineage, [incoming ? "source" : "target"]: other }) => (
            <li key={id} data-chosen={id === chosen}>
              <span className="muted">{linkType.name}</span>
              <ObjectLink object={other} />
              {lineage && (
                <button data-opens={id} onClick={() => choose({ link: id })}>
                  <span className="unseen">
                    Explain the link {linkType.name} with {other.key}:
                  </span>{" "}
                  <SourceBadge source={lineage.existence.source} />
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
    </List>
  );
}

export function LinkPanel({ id }: { id: string }) {
  return (
    <Panel title="Why they are linked" subject={id} onClose={chooseNothing}>
      <LinkDetails id={id} />
    </Panel>
  );
}

function LinkDetails({ id }: { id: string }) {
  return (
    <Answered of={useAnswer(LINK, { id }, ({ node }) => having(node, "linkType"))}>
      {({ linkType, source, target, lineage }) => (
        <>
          <Facts
            of={{
              Link: (
                <>
                  {linkType.name} <Today />
                </>
              ),
              From: <ObjectLink object={source} />,
              To: <ObjectLink object={target} />,
            }}
          />
          <Chain source={lineage?.existence.source} columns={lineage?.existence.columns ?? []} />
        </>
      )}
    </Answered>
  );
}
