// The rows that a value was computed from, and whether running its SQL on them gives the value again.
import { partOf, useAnswer } from "../api/answers";
import type { ReplayedFragment } from "../generated";
import { List } from "../lists/List";
import { type Listing, useLocalListing } from "../lists/listing";
import { textOf } from "../ui/Facts";
import { Section } from "../ui/Section";
import { Sql } from "../ui/Sql";
import { Answered, Hidden } from "../ui/States";
import { Table } from "../ui/Table";
import { count, joined } from "../ui/text";
import { type Tone, Verdict } from "../ui/Verdict";
import { INPUT_ROWS } from "./queries";
import { useObjectAt } from "./subject";

type Provenance = NonNullable<ReplayedFragment["property"]>["inputRows"];
type Input = Provenance["inputs"][number];

const ROWS = 5;

function useReplay(name: string, page: Listing["page"] | null) {
  const variables = { ...useObjectAt(), name };
  return useAnswer(
    INPUT_ROWS,
    page && { ...variables, ...page },
    ({ now, then }) => (now ?? then)?.lineage?.property?.inputRows,
  );
}

function verdictOf({ replay, complete, stored, recomputed }: Provenance): { tone: Tone; title: string } {
  if (replay === "DIFFERS") {
    const differs = textOf(stored) !== textOf(recomputed) && recomputed !== null;
    return {
      tone: "bad",
      title: differs
        ? `Differs: its SQL gives ${textOf(recomputed)}, not ${textOf(stored)}`
        : "Differs: the SQL does not give what is stored",
    };
  }
  if (replay === "UNAVAILABLE") return { tone: "unknown", title: "Could not tell: it was not replayed" };
  return complete
    ? { tone: "good", title: "Verified: these rows give this value" }
    : { tone: "unknown", title: "Verified for a part of the way" };
}

export function RowsBehind({ name }: { name: string }) {
  return (
    <Section title="The rows behind it">
      <Answered of={useReplay(name, { first: ROWS, after: null })}>
        {(provenance) => (
          <>
            <Verdict {...verdictOf(provenance)}>
              {provenance.reason && <p>{provenance.reason}</p>}
              {provenance.restricted > 0 && (
                <Hidden>{count(provenance.restricted, "dataset")} on the way hidden from you</Hidden>
              )}
            </Verdict>
            {provenance.inputs.map((input, place) => (
              <InputRows
                key={`${input.dataset.id} ${input.version?.number} ${input.role}`}
                name={name}
                input={input}
                place={place}
              />
            ))}
          </>
        )}
      </Answered>
    </Section>
  );
}

function InputRows({ name, input, place }: { name: string; input: Input; place: number }) {
  const { dataset, version, role, held, absent, sql } = input;
  const listing = useLocalListing(ROWS);
  const later = useReplay(name, listing.page.after ? listing.page : null);
  // The first page came with the verdict, and stays until a later one has arrived.
  const page =
    later.data || later.error
      ? partOf(later, ({ inputs }) => inputs[place]?.rows)
      : { data: input.rows, stale: listing.cursors.length > 0 };
  const title = joined(
    dataset.name,
    version && `version ${version.number}`,
    role === "CONTEXT" && "only decides which rows count",
  );
  return (
    <List
      title={title}
      minor
      listing={listing}
      of={page}
      empty={
        absent
          ? "The value depends on there being no matching row."
          : held
            ? "No row took part."
            : "Its rows are not held here."
      }
      above={
        sql &&
        !held && (
          <details>
            <summary>SQL that finds them in the database</summary>
            <Sql text={sql} />
          </details>
        )
      }
    >
      {(rows) => {
        const cells = rows.map(({ data }) => new Map(Object.entries(data as object)));
        const names = [...new Set(cells.flatMap((row) => [...row.keys()]))];
        return (
          <Table label={`Rows of ${title}`} columns={["Line", ...names]}>
            {rows.map(({ line }, index) => (
              <tr key={index} className="stored-row">
                <td className="muted">{line}</td>
                {names.map((column) => (
                  <td key={column}>{textOf(cells[index]!.get(column) ?? "")}</td>
                ))}
              </tr>
            ))}
          </Table>
        );
      }}
    </List>
  );
}
