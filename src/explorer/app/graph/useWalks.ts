import type { ApolloClient } from "@apollo/client";
import { useApolloClient } from "@apollo/client/react";
import { useEffect, useState } from "react";
import { type Answer, having } from "../api/answers";
import type { WalkedFragment } from "../generated";
import { WALK } from "./queries";
import type { Question } from "./question";

const NODE_LIMIT = 1000;

export interface Walks {
  question: Question;
  /** The walk around the start comes first. */
  walks: WalkedFragment[];
}

/** Null if the start is gone. */
async function walkAll(client: ApolloClient, question: Question): Promise<Walks | null> {
  const { id: start, upstream, downstream, asOf, opened } = question;
  async function walk(id: string, up: number, down: number, limit = NODE_LIMIT) {
    const { data } = await client.query({ query: WALK, variables: { id, up, down, asOf, past: !!asOf, limit } });
    return having(data?.node, "lineage")?.lineage;
  }
  const [main, ...others] = await Promise.all([
    walk(start, upstream, downstream),
    ...opened.map(({ id, side, room }) => walk(id, +(side === "upstream"), +(side === "downstream"), room + 1)),
  ]);
  if (!main) return null;
  // A hub on one side must not use up the cards of the other.
  if (main.truncatedBy === "LIMIT" && upstream && downstream) {
    const upstreamCards = main.nodes.filter(({ direction }) => direction === "UPSTREAM").length;
    others.push(await (upstreamCards < main.nodes.length / 2 ? walk(start, upstream, 0) : walk(start, 0, downstream)));
  }
  return { question, walks: [main, ...others.filter((other) => !!other)] };
}

/** Each question is walked anew, so that no part of a drawing is older than the rest. */
export function useWalks(question: Question): Answer<Walks> {
  const client = useApolloClient();
  const [attempt, setAttempt] = useState(0);
  const [outcome, setOutcome] = useState<{ question: Question; attempt: number; data?: Walks | null; error?: Error }>();
  useEffect(() => {
    let wanted = true;
    walkAll(client, question).then(
      (data) => wanted && setOutcome({ question, attempt, data }),
      (error: Error) => wanted && setOutcome({ question, attempt, error }),
    );
    return () => {
      wanted = false;
    };
  }, [client, question, attempt]);
  const stale = outcome?.question !== question || outcome.attempt !== attempt;
  return { data: outcome?.data, stale, error: stale ? undefined : outcome.error, retry: () => setAttempt(attempt + 1) };
}
