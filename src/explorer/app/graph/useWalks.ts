import type { ApolloClient } from "@apollo/client";
import { useApolloClient } from "@apollo/client/react";
import { useEffect, useState } from "react";
import type { WalkedFragment, WalkQueryVariables } from "../generated";
import { WALK } from "./queries";
import type { Question } from "./question";

const NODE_LIMIT = 1000;
const FRESH_MILLISECONDS = 30_000;

// Apollo's cache would normalise every card, at more cost than drawing it, so answers are kept whole.
const kept = new WeakMap<ApolloClient, Map<string, Promise<WalkedFragment | null>>>();

function walk(client: ApolloClient, variables: WalkQueryVariables): Promise<WalkedFragment | null> {
  const answers = kept.get(client) ?? kept.set(client, new Map()).get(client)!;
  const key = JSON.stringify(variables);
  let answer = answers.get(key);
  if (!answer) {
    answer = client
      .query({ query: WALK, variables, fetchPolicy: "no-cache" })
      .then(({ data }) => (data?.node && "lineage" in data.node ? data.node.lineage : null));
    answers.set(key, answer);
    answer.then(
      () => setTimeout(() => answers.delete(key), FRESH_MILLISECONDS),
      () => answers.delete(key),
    );
  }
  return answer;
}

async function walkAll(client: ApolloClient, { id, upstream, downstream, asOf, opened }: Question) {
  const around = (up: number, down: number) => walk(client, { id, up, down, asOf, limit: NODE_LIMIT });
  const [main, ...walks] = await Promise.all([
    around(upstream, downstream),
    ...opened.map(({ id: from, side, room }) =>
      walk(client, { id: from, up: +(side === "upstream"), down: +(side === "downstream"), asOf, limit: room + 1 }),
    ),
  ]);
  // A hub on one side must not use up the cards of the other.
  if (main?.truncatedBy === "LIMIT" && upstream && downstream) {
    const upstreamCards = main.nodes.filter(({ direction }) => direction === "UPSTREAM").length;
    walks.push(await (upstreamCards < main.nodes.length / 2 ? around(upstream, 0) : around(0, downstream)));
  }
  return [main, ...walks].filter((each) => !!each);
}

export interface Answer {
  question: Question;
  /** The walk around the start comes first. */
  walks: WalkedFragment[];
}

/** The last answer stays until the next has arrived, so the canvas never blinks. */
export function useWalks(question: Question) {
  const client = useApolloClient();
  const [answer, setAnswer] = useState<Answer>();
  const [failure, setFailure] = useState<{ question: Question; error: Error }>();
  const error = failure?.question === question ? failure.error : undefined;
  useEffect(() => {
    if (error) return;
    let wanted = true;
    walkAll(client, question).then(
      (walks) => wanted && setAnswer({ question, walks }),
      (thrown: Error) => wanted && setFailure({ question, error: thrown }),
    );
    return () => {
      wanted = false;
    };
  }, [client, question, error]);
  return { answer, error, refetch: async () => setFailure(undefined) };
}
