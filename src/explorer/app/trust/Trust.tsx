// Whether all that lies upstream of an asset or a value is sound.
import { type ReactNode, useState } from "react";
import { type Answer, having, useAnswer } from "../api/answers";
import type { Effect, TroubleLineFragment, TrustedFragment } from "../generated";
import { Items, List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { Section } from "../ui/Section";
import { Answered } from "../ui/States";
import { count, number } from "../ui/text";
import { type Tone, Verdict } from "../ui/Verdict";
import { ASSET_TRUST } from "./queries";
import { CheckLine, TroubleLine } from "./troubles";

const BEARINGS: Partial<Record<Effect, string>> = {
  ROWS: "It bears on which rows there are.",
  UNKNOWN: "It may not bear on this: a step on the way has no column lineage.",
};

export const useTrust = (id: string | null) =>
  useAnswer(ASSET_TRUST, id ? { id } : null, (data) => having(data.node, "trust")?.trust);

export const problemsOf = ({ troubles }: TrustedFragment) => troubles.filter(({ kind }) => kind !== "WARNED_CHECK");

/** It is good only where something was checked, and nothing leaves a doubt. */
export function verdictOf(trust: TrustedFragment): { tone: Tone; title: string } {
  const { ok, complete, restricted, troubles, relatedChecks, passedChecks } = trust;
  if (!ok) return { tone: "bad", title: `${count(problemsOf(trust).length + restricted, "problem")} here or upstream` };
  if (!complete || relatedChecks.length) return { tone: "unknown", title: "Could not tell" };
  if (troubles.length) return { tone: "warn", title: `${count(troubles.length, "check")} warned` };
  return { tone: passedChecks ? "good" : "unknown", title: "Nothing is known to be wrong" };
}

interface Props {
  of: Answer<TrustedFragment>;
  /** Whether the problems wait behind a press, where the verdict is one of many things to show. */
  folded?: boolean;
  /** More to offer for each trouble. */
  action?: (trouble: TroubleLineFragment) => ReactNode;
}

export function Trust({ of, ...rest }: Props) {
  return (
    <Section title="Trust" today>
      <Answered of={of}>{(trust) => <Reasons trust={trust} {...rest} />}</Answered>
    </Section>
  );
}

function Reasons({ trust, action, folded }: { trust: TrustedFragment } & Omit<Props, "of">) {
  const { complete, restricted, troubles, relatedChecks, passedChecks, checksNotRun } = trust;
  const [own, related] = [useLocalListing(5), useLocalListing(5)];
  const [unfolded, setUnfolded] = useState(!folded);
  return (
    <>
      <Verdict {...verdictOf(trust)}>
        {restricted > 0 && `${number(restricted)} of them ${restricted === 1 ? "is" : "are"} hidden from you. `}
        {!complete && "Something that was not understood writes a dataset on the way. "}
        {relatedChecks.length > 0 && "A check failed on other data from the same columns. "}
        {passedChecks ? `${count(passedChecks, "check")} passed` : "No check that you can see has passed"}
        {checksNotRun > 0 && `, and ${number(checksNotRun)} did not run`}.{" "}
        {folded && troubles.length + relatedChecks.length > 0 && (
          <button className="link" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Hide" : "Show"} what is wrong
          </button>
        )}
      </Verdict>
      <List
        title={problemsOf(trust).length < troubles.length ? "Problems and warnings" : "Problems"}
        minor
        listing={own}
        of={pageOf(own, unfolded ? troubles : [])}
      >
        {(page) => (
          <Items of={page}>
            {(trouble) => (
              <>
                <TroubleLine trouble={trouble} />
                {BEARINGS[trouble.effect] && <small>{BEARINGS[trouble.effect]}</small>}
                {action?.(trouble)}
              </>
            )}
          </Items>
        )}
      </List>
      <List
        title="Failed on data from the same columns"
        minor
        listing={related}
        of={pageOf(related, unfolded ? relatedChecks : [])}
      >
        {(page) => <Items of={page}>{(check) => <CheckLine check={check} />}</Items>}
      </List>
    </>
  );
}
