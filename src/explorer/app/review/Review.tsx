// What a change would do, whether it was supposed of a column or made to SQL.
import type { Outcome, ReviewedFragment, Verdict as Kind } from "../generated";
import { Few, Items, List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { Facts, Owners } from "../ui/Facts";
import { downloadCsv } from "../ui/csv";
import { Icon } from "../ui/Icon";
import { AssetLink } from "../ui/links";
import { Hidden } from "../ui/States";
import { count, words } from "../ui/text";
import { Status, type Tone, Verdict } from "../ui/Verdict";

const VERDICTS: Record<Kind, { tone: Tone; title: string }> = {
  SAFE: { tone: "good", title: "Safe: nothing breaks, and no row or value changes" },
  CHANGES: { tone: "warn", title: "Nothing breaks, but rows, values or columns change" },
  UNKNOWN: { tone: "unknown", title: "Could not tell: a part could not be followed, or is hidden from you" },
  BREAKS: { tone: "bad", title: "Something breaks" },
};

const OUTCOMES: Record<Outcome, [Tone, string]> = {
  BREAKS: ["bad", "Breaks"],
  BLOCKED: ["bad", "Reads something that breaks"],
  UNKNOWN: ["unknown", "Could not tell"],
  ROWS: ["warn", "Rows may change"],
  VALUES: ["warn", "Values may change"],
  SCHEMA: ["warn", "Columns change"],
};

function download({ verdict, restricted, consequences }: ReviewedFragment) {
  const rows = consequences.map(({ dataset, outcome, columns, reason, owners }) => [
    dataset,
    outcome,
    columns.join(", "),
    reason,
    owners.map(({ name, email }) => email ?? name).join(", "),
    verdict,
    restricted,
  ]);
  downloadCsv("consequences", [
    ["name", "outcome", "columns", "reason", "owners", "verdict", "hidden_assets"],
    ...rows,
  ]);
}

export function Review({ review, withChanges }: { review: ReviewedFragment; withChanges?: boolean }) {
  const { verdict, restricted, notices, owners, newMarkings, changes, consequences } = review;
  const [edited, affected] = [useLocalListing(5), useLocalListing(10)];
  return (
    <div className="stack" role="group" aria-label="Review">
      <Verdict {...VERDICTS[verdict]}>
        {restricted > 0 && <Hidden>{count(restricted, "affected asset")} hidden from you</Hidden>}
        {notices.map((notice) => (
          <p key={notice}>{notice}</p>
        ))}
      </Verdict>
      <Facts
        of={{
          "Owners to tell": consequences.length > 0 && <Owners owners={owners} />,
          "Newly marked": newMarkings.length > 0 && (
            <Few>
              {newMarkings.map(({ marking, dataset, columns }, place) => (
                <span key={place}>
                  {dataset} ({columns.join(", ")}): {marking}.
                </span>
              ))}
            </Few>
          ),
        }}
      />
      {withChanges && (
        <List
          title="What was edited"
          listing={edited}
          of={pageOf(edited, changes)}
          empty="Nothing that bears on lineage."
        >
          {(page) => <Items of={page}>{(change) => <Change {...change} />}</Items>}
        </List>
      )}
      <List
        title="Consequences"
        actions={
          <button className="button" onClick={() => download(review)}>
            <Icon name="download" /> Download consequences
          </button>
        }
        minor
        listing={affected}
        of={pageOf(affected, consequences, ({ dataset }) => dataset)}
        filtered
      >
        {(page) => <Items of={page}>{(consequence) => <Consequence {...consequence} />}</Items>}
      </List>
    </div>
  );
}

function Change({ dataset, column, kind, before, after }: ReviewedFragment["changes"][number]) {
  return (
    <>
      <span className="value">
        <span className="tag">{words(kind)}</span> {dataset} {column && <code>{column}</code>}
      </span>
      {(before || after) && (
        <code className="value">
          {before && <del>{before}</del>} {before && after && "→"} {after}
        </code>
      )}
    </>
  );
}

function Consequence({
  dataset,
  asset,
  outcome,
  columns,
  reason,
  file,
  span,
}: ReviewedFragment["consequences"][number]) {
  const [tone, label] = OUTCOMES[outcome];
  return (
    <>
      <span className="line">
        {asset ? <AssetLink asset={asset} /> : <b className="value">{dataset}</b>}
        <Status tone={tone}>{label}</Status>
        <Few>
          {columns.map((name) => (
            <span key={name} className="chip">
              {name}
            </span>
          ))}
        </Few>
      </span>
      <span className="value">
        {reason}{" "}
        {file && span && (
          <small>
            In {file}, line {span.line}
          </small>
        )}
      </span>
    </>
  );
}
