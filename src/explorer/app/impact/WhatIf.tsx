import { having, useAnswer } from "../api/answers";
import { firstPages } from "../lists/listing";
import { Review } from "../review/Review";
import { setParams, useParam } from "../shell/router";
import { Section } from "../ui/Section";
import { Answered } from "../ui/States";
import { WHAT_IF } from "./queries";

const CHANGES = [
  { change: "DROP", label: "Drop it", needs: null },
  { change: "RENAME", label: "Rename it", needs: "New name" },
  { change: "RETYPE", label: "Retype it", needs: "New type" },
] as const;

/** What would break or differ if a column were dropped, renamed or retyped. */
export function WhatIf({ id, name }: { id: string; name: string }) {
  const [chosen, to] = [useParam("change"), useParam("to")];
  const asked = CHANGES.find(({ change }) => change === chosen);
  return (
    <Section title={`What if I change ${name}?`} today>
      <div className="line">
        {CHANGES.map(({ change, label }) => (
          <button
            key={change}
            className="button"
            aria-pressed={change === chosen}
            onClick={() => setParams({ ...firstPages(), change: change === chosen ? null : change, to: null })}
          >
            {label}
          </button>
        ))}
        {asked?.needs && <Target key={asked.change} label={asked.needs} to={to ?? ""} />}
      </div>
      {asked && (to || !asked.needs) && (
        <Outcome key={asked.change} id={id} change={asked.change} to={asked.needs && to} />
      )}
    </Section>
  );
}

function Target({ label, to }: { label: string; to: string }) {
  return (
    <form className="line" action={(form) => setParams({ ...firstPages(), to: String(form.get("to")).trim() })}>
      <label>
        {label} <input name="to" required spellCheck={false} defaultValue={to} />
      </label>
      <button className="button primary">Ask</button>
    </form>
  );
}

function Outcome(variables: { id: string; change: (typeof CHANGES)[number]["change"]; to: string | null }) {
  return (
    <Answered of={useAnswer(WHAT_IF, variables, ({ node }) => having(node, "whatIf")?.whatIf)}>
      {(review) => <Review review={review} />}
    </Answered>
  );
}
