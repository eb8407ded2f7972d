ferries:
  target: prod
  outputs:
    prod: {type: duckdb, path: harbour.duckdb, schema: main}
    ci: {type: duckdb, path: scratch.duckdb, schema: pr_7}
    beside: {type: duckdb, path: harbour.duckdb, schema: pr_7}
