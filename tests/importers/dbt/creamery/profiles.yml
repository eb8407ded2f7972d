creamery:
  target: dev
  outputs:
    dev: {type: duckdb, path: creamery.duckdb}
