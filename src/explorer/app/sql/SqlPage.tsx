import { skipToken, useQuery } from "@apollo/client/react";
import { useEffect, useMemo, useState } from "react";
import { FieldBar } from "../fields/FieldBar";
import { FieldMap, StrandLegend } from "../fields/FieldMap";
import type { AnalysisQuery } from "../generated";
import { useTitle } from "../shell/router";
import { Empty, Pending } from "../ui/States";
import { useSettled } from "../ui/useSettled";
import { ANALYSIS } from "./queries";
import "./sql.css";
import { lineageOf } from "./statements";

const DIALECTS =
  "athena bigquery clickhouse databricks duckdb hive mysql oracle postgres presto redshift snowflake spark sqlite teradata trino tsql".split(
    " ",
  );
const TITLES = { cause: "Reads", target: "Gives" };
const EXAMPLE = `select c.name,
       sum(o.total) as spent,
       max(o.placed_at) as last_order
from customers c
join orders o on o.customer_id = c.id
where o.status = 'paid'
group by c.name`;

/** The query is in the address's fragment, which no server or proxy sees or limits in length. */
function fromAddress() {
  const params = new URLSearchParams(location.hash.slice(1));
  return {
    sql: params.get("sql") ?? "",
    dialect: params.get("dialect") ?? "postgres",
    namespace: params.get("namespace") ?? "",
  };
}

export default function SqlPage() {
  useTitle("SQL");
  const [draft, setDraft] = useState(fromAddress);
  const asked = useSettled(draft, 300);
  const { sql, dialect, namespace } = asked;
  const result = useQuery(
    ANALYSIS,
    sql.trim() ? { variables: { sql, dialect, namespace: namespace || null } } : skipToken,
  );
  const analysis = result.error ? undefined : (result.data ?? result.previousData)?.analyzeSql;

  useEffect(() => {
    history.replaceState(null, "", asked.sql ? `#${new URLSearchParams(asked)}` : location.pathname);
  }, [asked]);
  useEffect(() => {
    const restore = () => setDraft(fromAddress());
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, []);

  return (
    <>
      <div className="toolbar">
        <label>
          Dialect
          <select value={draft.dialect} onChange={({ target }) => setDraft({ ...draft, dialect: target.value })}>
            {[...new Set([...DIALECTS, draft.dialect])].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
        <label>
          Namespace
          <input
            placeholder="default"
            value={draft.namespace}
            onChange={({ target }) => setDraft({ ...draft, namespace: target.value })}
          />
        </label>
        <span className="line end">
          <StrandLegend />
        </span>
      </div>
      <div className="split sql-page">
        <textarea
          aria-label="SQL"
          placeholder="Paste a query or a script"
          autoFocus
          spellCheck={false}
          value={draft.sql}
          onChange={({ target }) => setDraft({ ...draft, sql: target.value })}
        />
        <div className="analysis">
          {!sql.trim() ? (
            <Empty title="See the column lineage of any SQL">
              Nothing is run or stored.{" "}
              <button className="link" onClick={() => setDraft({ ...draft, sql: EXAMPLE })}>
                Try an example
              </button>
            </Empty>
          ) : analysis ? (
            <Analysis {...analysis} />
          ) : (
            <Pending of={result} />
          )}
        </div>
      </div>
    </>
  );
}

function Analysis({ statements, problems }: AnalysisQuery["analyzeSql"]) {
  const [selected, setSelected] = useState<string | null>(null);
  const lineages = useMemo(() => statements.map(lineageOf), [statements]);
  const [chosen] = lineages.flatMap((lineage) =>
    lineage.tables.flatMap((table) =>
      table.fields.filter(({ id }) => id === selected).map((field) => ({ lineage, table, field })),
    ),
  );
  if (!statements.length && !problems.length) return <Empty title="This SQL reads and writes no data" />;
  return (
    <>
      <div className="scroll">
        {problems.map(({ message, span }, index) => (
          <p key={index} role="alert" className="note">
            {span && (
              <b>
                Line {span.line}, column {span.column}:{" "}
              </b>
            )}
            {message}
          </p>
        ))}
        {lineages.map((lineage, index) => (
          <div key={index}>
            {!statements[index]!.columnsKnown && (
              <p className="note">The column lineage of this statement is not complete.</p>
            )}
            <FieldMap lineage={lineage} titles={TITLES} selected={chosen ? selected : null} onSelect={setSelected} />
          </div>
        ))}
      </div>
      {chosen && <FieldBar {...chosen} onClose={() => setSelected(null)} />}
    </>
  );
}
