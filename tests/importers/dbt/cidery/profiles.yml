cidery:
  target: dev
  outputs:
    dev: {type: duckdb, path: cidery.duckdb}
