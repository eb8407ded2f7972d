// Each change of an object or of one of its values, as a list and as a chart.
import type { ReactNode } from "react";
import { useAnswer } from "../api/answers";
import { numberOf } from "../api/json";
import { Chart } from "../chart/Chart";
import type { HistoryQuery } from "../generated";
import { Items, List } from "../lists/List";
import { type Listing, useLocalListing } from "../lists/listing";
import { assetAddress, Link, objectAddress } from "../shell/router";
import { isLater, useAsOf } from "../time/asOf";
import { Tags, textOf, Value } from "../ui/Facts";
import { Answered } from "../ui/States";
import { moment, words } from "../ui/text";
import { HISTORY, POINTS } from "./queries";
import { useObjectKey } from "./subject";

type Change = NonNullable<HistoryQuery["object"]>["history"]["nodes"][number];

const CHARTED = 200;

/** Without a `property`, all of the object's changes, with those of the links that lead to it. */
export function useHistory(property: string | null, page: Listing["page"] | null) {
  const variables = { ...useObjectKey(), property, incoming: property === null };
  return useAnswer(HISTORY, page && { ...variables, ...page }, (data) => data.object?.history);
}

/** The value of a property after a change, which may be one that brought the whole object. */
const valueAfter = ({ property, after }: Change, name: string): unknown =>
  property === null ? new Map(Object.entries(after ?? {})).get(name) : after;

export function History({ property, size }: { property: string | null; size: number }) {
  const listing = useLocalListing(size);
  const answer = useHistory(property, listing.page);
  const { complete = true, knownSince } = answer.data ?? {};
  return (
    <List
      title="History"
      listing={listing}
      of={answer}
      empty="No change that you can see is recorded."
      above={
        !complete && <p className="note">Changes {knownSince && `before ${moment(knownSince)} `}may be missing.</p>
      }
    >
      {(changes) => <Items of={changes}>{(change) => <ChangeLine change={change} property={property} />}</Items>}
    </List>
  );
}

function ChangeLine({ change, property }: { change: Change; property: string | null }) {
  const [{ type, key }, asOf] = [useObjectKey(), useAsOf()];
  return (
    <>
      <span className="value">{whatOf(change, property)}</span>
      <small>
        <Link
          className="link"
          title="See the object as it was then"
          to={objectAddress(type, key, { property, at: change.at })}
        >
          {moment(change.at)}
        </Link>
        , <Cause {...change} /> {isLater(change.at, asOf) && <Tags tags={["after the chosen time"]} />}
      </small>
    </>
  );
}

function whatOf(change: Change, about: string | null): ReactNode {
  const { kind, property, before, after, incoming } = change;
  const name = !about && <code>{property} </code>;
  switch (kind) {
    case "CHANGED":
      return (
        <>
          {name}
          <del>
            <Value value={before} />
          </del>{" "}
          → <Value value={after} />
        </>
      );
    case "LINKED":
    case "UNLINKED":
      return (
        <>
          {words(kind)} {incoming ? "from" : kind === "LINKED" ? "to" : "from"} {textOf(after ?? before)} by {name}
        </>
      );
    default:
      return (
        <>
          The object was {kind.toLowerCase()}
          {about && kind !== "DELETED" && valueAfter(change, about) !== undefined && (
            <>
              {" "}
              with <Value value={valueAfter(change, about)} />
            </>
          )}
        </>
      );
  }
}

function Cause({ commit, sync, redefined, byErasure }: Change) {
  if (commit) {
    const what = commit.kind === "TELEMETRY" ? "telemetry" : "an edit";
    return `${what}${commit.requestedBy ? ` by ${commit.requestedBy.name}` : ""}${commit.action ? `, for ${commit.action.action}` : ""}`;
  }
  if (sync) {
    const { dataset, version } = sync;
    return (
      <Link className="link" to={assetAddress(dataset.id, "versions", { version: version && String(version.number) })}>
        a sync of {dataset.name}
      </Link>
    );
  }
  return redefined
    ? "a change of definitions"
    : byErasure
      ? "the erasure of another object"
      : "by something hidden from you, or not recorded";
}

const readingOf = (at: string, value: unknown) => ({ at, value: numberOf(value), text: textOf(value ?? "") });

/** A stored number over time. */
export function ValueChart({ property }: { property: string }) {
  const asOf = useAsOf();
  return (
    <Answered of={useHistory(property, { first: CHARTED, after: null })}>
      {({ nodes, pageInfo, complete }) => (
        <Chart
          label={
            pageInfo.hasNextPage
              ? `Its latest ${CHARTED} changes`
              : complete
                ? "Its value over time"
                : "Its changes that are still known"
          }
          steps
          readings={nodes
            .filter(({ at }) => !isLater(at, asOf))
            .map((change) => readingOf(change.at, valueAfter(change, property)))
            .toReversed()}
        />
      )}
    </Answered>
  );
}

export function TelemetryChart({ property }: { property: string }) {
  const variables = { ...useObjectKey(), property, until: useAsOf(), first: CHARTED };
  return (
    <Answered of={useAnswer(POINTS, variables, (data) => data.object?.points)}>
      {({ nodes, pageInfo }) => (
        <Chart
          label={pageInfo.hasNextPage ? `The latest ${CHARTED} readings` : "Readings, by when they were taken"}
          readings={nodes.map(({ at, value }) => readingOf(at, value))}
        />
      )}
    </Answered>
  );
}
