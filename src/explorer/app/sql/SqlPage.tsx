import { useMemo, useRef } from "react";
import { useAnswer } from "../api/answers";
import { Items, List } from "../lists/List";
import { pageOf, useLocalListing } from "../lists/listing";
import { Review } from "../review/Review";
import { Link, useParam, useTitle } from "../shell/router";
import { TimeNotice } from "../time/TimeBar";
import { Section } from "../ui/Section";
import { Answered, Empty } from "../ui/States";
import { Analysis } from "./Analysis";
import { type Draft, scriptAddress, useDraft } from "./draft";
import { Editor, type EditorHandle, type Problem } from "./Editor";
import { ANALYSIS, REVIEW, SCRIPT, SCRIPTS } from "./queries";
import "./sql.css";

const DIALECTS =
  "athena bigquery clickhouse databricks duckdb hive mysql oracle postgres presto redshift snowflake spark sqlite teradata trino tsql".split(
    " ",
  );
const BLANK: Draft = { sql: "", dialect: "postgres", namespace: "" };
// It declares its own tables, so that it reads the same whatever the server holds.
const EXAMPLE = `create table example.customers (id int, name text);
create table example.orders (
  customer_id int, total numeric, placed_at date, status text
);

select c.name,
       sum(o.total) as spent,
       max(o.placed_at) as last_order
from example.customers c
join example.orders o on o.customer_id = c.id
where o.status = 'paid'
group by c.name`;

export default function SqlPage() {
  useTitle("SQL");
  const origin = useParam("origin");
  return (
    <>
      <TimeNotice />
      {origin ? <StoredScript key={origin} origin={origin} /> : <Workbench base={BLANK} origin={null} />}
    </>
  );
}

function StoredScript({ origin }: { origin: string }) {
  const answer = useAnswer(SCRIPT, { origin }, (data) => data.script);
  const script = answer.data;
  const base = useMemo(() => script && { ...script, dialect: script.dialect ?? "" }, [script]);
  const gone = (
    <Empty title="There is no such script" whole>
      It is gone, or names something that is hidden from you or needs a clearance. <Link to="/sql">Choose another</Link>
    </Empty>
  );
  return (
    <Answered of={answer} gone={gone} whole>
      {() => <Workbench base={base!} origin={origin} />}
    </Answered>
  );
}

/** With an `origin`, the text is an edit of that stored script, and is reviewed. */
function Workbench({ base, origin }: { base: Draft; origin: string | null }) {
  const [draft, change, settled] = useDraft(base);
  const editor = useRef<EditorHandle>(null);
  const asked = { sql: settled.sql, dialect: settled.dialect || null, namespace: settled.namespace || null };
  const analysis = useAnswer(ANALYSIS, asked.sql.trim() ? asked : null, (data) => data.analyzeSql);
  const review = useAnswer(REVIEW, origin ? { ...asked, origin } : null, (data) => data.reviewSql);
  const typing = draft !== settled;
  const [analysed, reviewed] = [analysis.data, review.data];
  const problems = useMemo((): Problem[] => {
    const own = analysed?.problems ?? [];
    const isMarked = (line: number | undefined) => own.some(({ span }) => span?.line === line);
    const broken = (reviewed?.consequences ?? []).filter(
      ({ outcome, file, span }) => outcome === "BREAKS" && file === origin && !isMarked(span?.line),
    );
    return [...own, ...broken.map(({ reason, span }) => ({ message: reason, span }))];
  }, [analysed, reviewed, origin]);

  return (
    <>
      <div className="toolbar">
        <h1 className="value">{origin ? `Editing ${origin}` : "SQL"}</h1>
        <Settings draft={draft} change={change} />
        <span className="line end">
          Nothing is run or stored{origin && ", and passwords are blanked"}.
          {origin && (
            <button className="button" aria-disabled={draft.sql === base.sql} onClick={() => change(base)}>
              Back to the stored text
            </button>
          )}
        </span>
      </div>
      <div className="split sql-page">
        <Editor
          ref={editor}
          text={draft.sql}
          dialect={draft.dialect}
          problems={typing || analysis.stale || review.stale ? null : problems}
          onChange={(sql) => change({ sql })}
        />
        <div className="scroll analysis" role="group" aria-label="What the SQL does" tabIndex={0}>
          {origin && (
            <Section title="If this replaced the stored script">
              <Answered of={{ ...review, stale: review.stale || typing }}>
                {(outcome) => <Review review={outcome} withChanges />}
              </Answered>
            </Section>
          )}
          {asked.sql.trim() ? (
            <Answered of={{ ...analysis, stale: analysis.stale || typing }}>
              {({ statements }) => (
                <>
                  <Problems problems={problems} show={(span) => editor.current?.show(span)} />
                  <Analysis statements={statements} />
                </>
              )}
            </Answered>
          ) : (
            !origin && <Start onExample={() => change({ sql: EXAMPLE })} />
          )}
        </div>
      </div>
    </>
  );
}

function Settings({ draft, change }: { draft: Draft; change: (change: Partial<Draft>) => void }) {
  return (
    <>
      <label>
        Dialect
        <select value={draft.dialect} onChange={({ target }) => change({ dialect: target.value })}>
          {[...new Set([...DIALECTS, draft.dialect])].map((dialect) => (
            <option key={dialect} value={dialect}>
              {dialect || "the default"}
            </option>
          ))}
        </select>
      </label>
      <label>
        Namespace
        <input
          placeholder="default"
          value={draft.namespace}
          onChange={({ target }) => change({ namespace: target.value })}
        />
      </label>
    </>
  );
}

function Problems({ problems, show }: { problems: Problem[] } & EditorHandle) {
  const listing = useLocalListing(5);
  return (
    <List title="Problems" listing={listing} of={pageOf(listing, problems)}>
      {(page) => (
        <Items of={page}>
          {({ message, span }) => (
            <p role="alert" className="value">
              {span && (
                <button className="link" onClick={() => show(span)}>
                  Line {span.line}, column {span.column}:
                </button>
              )}{" "}
              {message}
            </p>
          )}
        </Items>
      )}
    </List>
  );
}

function Start({ onExample }: { onExample: () => void }) {
  const listing = useLocalListing(10);
  const page = useAnswer(SCRIPTS, { search: listing.search, ...listing.page }, (data) => data.scripts);
  return (
    <>
      <Empty title="See the column lineage of any SQL">
        <button className="link" onClick={onExample}>
          Try an example
        </button>
      </Empty>
      <List title="Or review an edit of a stored script" listing={listing} of={page} filtered>
        {(scripts) => (
          <Items of={scripts}>
            {({ origin }) => (
              <Link className="link value" to={scriptAddress(origin)}>
                {origin}
              </Link>
            )}
          </Items>
        )}
      </List>
    </>
  );
}
