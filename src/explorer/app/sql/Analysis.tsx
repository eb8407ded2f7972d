// The column lineage of each statement of a script.
import { useMemo, useState } from "react";
import { FieldBar } from "../fields/FieldBar";
import { FieldMap, StrandLegend } from "../fields/FieldMap";
import { List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { lineageOf, type Statement } from "./statements";

const TITLES = { cause: "Reads", target: "Gives" };

export function Analysis({ statements }: { statements: Statement[] }) {
  const [selected, setSelected] = useState<string | null>(null);
  const listing = useLocalListing(10);
  const drawn = useMemo(
    () => statements.map((statement, place) => ({ statement, place, lineage: lineageOf(statement, place) })),
    [statements],
  );
  const [chosen] = drawn.flatMap(({ lineage }) =>
    lineage.tables.flatMap((table) =>
      table.fields.filter(({ id }) => id === selected).map((field) => ({ lineage, table, field })),
    ),
  );
  return (
    <>
      <List
        title="Statements"
        listing={listing}
        of={pageOf(listing, drawn, ({ statement }) => [statement.target, ...statement.inputs].join(" "))}
        filtered
        empty="None that reads or writes data was understood."
        above={
          <small className="line">
            <StrandLegend />
          </small>
        }
      >
        {(page) =>
          page.map(({ statement, place, lineage }) => (
            <div key={place} className="statement sideways">
              {!statement.columnsKnown && <p className="note">The column lineage of this statement is not complete.</p>}
              <FieldMap lineage={lineage} titles={TITLES} selected={chosen ? selected : null} onSelect={setSelected} />
            </div>
          ))
        }
      </List>
      {chosen && <FieldBar {...chosen} onClose={() => setSelected(null)} />}
    </>
  );
}
