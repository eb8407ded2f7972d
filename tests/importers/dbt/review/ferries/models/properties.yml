sources:
  - {name: raw, tables: [{name: tickets}]}
  - {name: own, schema: "{{ target.schema }}", tables: [{name: routes}]}
models:
  - name: tickets
    columns:
      - {name: desk, data_tests: [not_null]}
  - name: takings
    config: {contract: {enforced: true}}
    columns: [{name: name, data_type: text}, {name: total, data_type: double}]
  - {name: fleet, latest_version: 1, versions: [{v: 1}, {v: 2}]}
  - {name: days, time_spine: {standard_granularity_column: date_day}, columns: [{name: date_day, granularity: day}]}
unit_tests:
  - name: keeps_distance
    model: distances
    given:
      - {input: "source('own', 'routes')", rows: [{id: 1, km: 5}]}
      - {input: "ref('routes')", rows: [{id: 1, km: 5}]}
    expect: {rows: [{km: 5}]}
semantic_models:
  - name: staff
    model: ref('crew')
    defaults: {agg_time_dimension: joined_on}
    entities: [{name: member, type: primary, expr: id}]
    dimensions: [{name: joined_on, type: time, type_params: {time_granularity: day}}]
    measures: [{name: trips, agg: sum}]
exposures:
  - {name: board, type: dashboard, owner: {name: Ferries}, depends_on: ["ref('takings')"]}
