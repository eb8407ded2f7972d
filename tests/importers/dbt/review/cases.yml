# Changes to ./ferries. scripts/build-dbt-review-fixture.py compiles each with the real dbt, into ferries.json.
#   edits:     for each file, [old text, new text], the whole of a new file, or null to remove it
#   dbt:       the command that makes the head's manifest, by default `compile --target ci`
#   apart:     true if only the head's manifest lies in its project
#   outcomes:  every consequence, by the last part of the subject's name
untouched: {outcomes: {}, selector: ""}
untouched, with the base's manifest alone: {apart: true, outcomes: {}, selector: ""}
untouched and only parsed: {dbt: parse --target ci, outcomes: {}, selector: ""}
untouched and compiled empty: {dbt: compile --target ci --empty, outcomes: {}, selector: ""}
a comment in an incremental model:
  apart: true
  edits: {models/marts/sales.sql: ["select id, fare", "-- One row a ticket.\nselect id, fare"]}
  outcomes: {}
  selector: sales
a model moved to a folder with the same settings:
  edits: {models/capacity.sql: null, models/ships/capacity.sql: "select sum(seats) as seats from {{ ref('fleet') }}\n"}
  outcomes: {}
  selector: ""
a model moved to a folder with another schema:
  edits: {models/days.sql: null, models/marts/days.sql: "select date '2024-01-01' as date_day\n"}
  changes: [RENAME harbour.main.days to harbour.main_marts.days]
  selector: days
a new alias:
  edits: {models/kinds.sql: ["config(", "config(alias='sorts', "]}
  changes: [ADD harbour.main.sorts, DROP harbour.main.kinds]
  selector: kinds
a new model in a new schema, with the name of a folder:
  edits: {models/marts.sql: "{{ config(schema='lab') }} select id from {{ ref('sales') }}"}
  changes: [ADD harbour.main_lab.marts]
  selector: fqn:ferries.marts,file:marts.sql
a removed model:
  edits: {models/kinds.sql: null}
  changes: [DROP harbour.main.kinds]
  selector: ""
a disabled model:
  edits: {models/kinds.sql: ["config(", "config(enabled=false, "]}
  changes: [DROP harbour.main.kinds]
an edit to a model that only production builds:
  edits: {models/audit.sql: ["count(*)", "count(id) + 1"]}
  outcomes: {audit: VALUES}
an edit that is compiled with its inputs deferred:
  dbt: compile --target beside --select takings --defer --state ../production
  edits: {models/marts/takings.sql: ["sum(", "max("]}
  outcomes: {takings: VALUES, board: VALUES}
  selector: takings
a new latest version:
  edits: {models/properties.yml: ["latest_version: 1", "latest_version: 2"]}
  outcomes: {capacity: ROWS, forecast: UNKNOWN}
an edit to one version:
  edits: {models/fleet_v2.sql: ["240", "250"]}
  outcomes: {fleet_v2: VALUES}
  selector: fqn:ferries.fleet.v2
a source that points to another table:
  edits: {models/properties.yml: ["{name: tickets}]", "{name: tickets, identifier: tickets_new}]"]}
  outcomes: {tickets: ROWS, priced: ROWS, kinds: ROWS, sales: ROWS, takings: ROWS, board: ROWS}
an edit to an ephemeral model:
  edits: {models/priced.sql: ["as fare", "* 2 as fare"]}
  changes: [EXPRESSION harbour.ephemeral.priced]
  outcomes: {priced: VALUES, sales: VALUES, takings: VALUES, board: VALUES}
  selector: sales takings
  notice: --full-refresh --select sales
an edit that was only parsed:
  dbt: parse --target ci
  edits: {models/priced.sql: ["as fare", "* 2 as fare"]}
  outcomes: {priced: VALUES, sales: VALUES, takings: VALUES, board: VALUES}
an edit that was only parsed, and that only dbt can render:
  dbt: parse --target ci
  edits: {models/marts/takings.sql: ["sum(p.fare)", "sum(p.{{ var('measure', 'fare') }})"]}
  outcomes: {takings: UNKNOWN, board: UNKNOWN}
  reason: Run `dbt compile`
an ephemeral model becomes a table:
  edits: {models/priced.sql: [ephemeral, table]}
  changes: [RENAME harbour.ephemeral.priced to harbour.main.priced]
  outcomes: {}
  selector: priced sales takings
a view becomes ephemeral:
  edits: {models/tickets.sql: ["select id", "{{ config(materialized='ephemeral') }}select id"]}
  changes: [RENAME harbour.main.tickets to harbour.ephemeral.tickets]
a view becomes a table:
  edits: {models/capacity.sql: ["select", "{{ config(materialized='table') }}select"]}
  outcomes: {}
  selector: capacity
a changed macro:
  edits: {macros/euros.sql: ["100", "10"]}
  outcomes: {priced: VALUES, sales: VALUES, takings: VALUES, board: VALUES}
a new macro that dbt calls by itself:
  edits: {macros/names.sql: "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}"}
  outcomes: {generate_schema_name: UNKNOWN}
a changed variable:
  apart: true
  edits: {dbt_project.yml: ["min_cents: 0", "min_cents: 50"]}
  outcomes: {tickets: ROWS, priced: ROWS, kinds: ROWS, sales: ROWS, takings: ROWS, board: ROWS}
a changed variable in a branch that was not compiled:
  edits: {dbt_project.yml: ["lookback: 3", "lookback: 1"]}
  outcomes: {sales: UNKNOWN}
the same, with the base's manifest alone:
  apart: true
  edits: {dbt_project.yml: ["lookback: 3", "lookback: 1"]}
  outcomes: {}
  notice: a changed one may not be seen in sales
an edit to the incremental branch, which the head did not compile:
  edits: {models/marts/sales.sql: ["sold_at >", "sold_at >="]}
  outcomes: {sales: ROWS}
a dropped column that only the incremental branch names:
  edits: {models/priced.sql: [", sold_at", ""]}
  outcomes: {priced: SCHEMA, sales: BREAKS}
  places: {sales: "models/marts/sales.sql:5:7"}
an edit beside a branch for another target:
  edits: {models/kinds.sql: ["select id,", "select id + 1 as id,"]}
  outcomes: {kinds: VALUES}
an edit within a branch for another target:
  edits: {models/kinds.sql: ["limit 100", "limit 5"]}
  outcomes: {kinds: UNKNOWN}
a new branch that only production takes:
  edits: {models/fleet_v2.sql: ["as seats", "as seats {% if target.name == 'prod' %} where false {% endif %}"]}
  outcomes: {fleet_v2: UNKNOWN}
another unique key:
  edits: {models/marts/sales.sql: ["unique_key='id'", "unique_key='fare'"]}
  outcomes: {sales: ROWS}
an incremental model becomes a table:
  edits: {models/marts/sales.sql: ["'incremental'", "'table'"]}
  outcomes: {sales: ROWS}
an incremental model loses a column:
  edits: {models/marts/sales.sql: ["id, fare,", "id,"]}
  outcomes: {sales: BREAKS}
an incremental model gains a column:
  edits: {models/marts/sales.sql: ["id, fare,", "id, fare, route_id,"]}
  outcomes: {sales: SCHEMA}
  notice: --full-refresh --select sales
an incremental model that refuses new columns gains one:
  edits: {models/marts/sales.sql: ["'id') }}\nselect id,", "'id', on_schema_change='fail') }}\nselect id, route_id,"]}
  outcomes: {sales: BREAKS}
a column that the contract lacks:
  edits: {models/marts/takings.sql: ["as total", "as total, count(*) as sold"]}
  outcomes: {takings: BREAKS, board: BLOCKED}
a contract with a column that the model lacks:
  edits: {models/properties.yml: ["data_type: double}", "data_type: double}, {name: sold, data_type: int}"]}
  outcomes: {takings: BREAKS, board: BLOCKED}
a renamed column that a model reads through an ephemeral one:
  edits: {models/priced.sql: ["route_id,", "route_id as line_id,"]}
  outcomes: {priced: SCHEMA, takings: BREAKS, board: BLOCKED}
  places: {takings: "models/marts/takings.sql:6:53"}
a dropped column that a test names:
  edits: {models/tickets.sql: [", desk", ""]}
  outcomes: {tickets: SCHEMA, not_null_tickets_desk: BREAKS}
  places: {not_null_tickets_desk: models/properties.yml}
the same, where the test was not compiled:
  dbt: parse --target ci
  edits: {models/tickets.sql: [", desk", ""]}
  outcomes: {tickets: SCHEMA, not_null_tickets_desk: BREAKS}
a dropped column that a unit test expects:
  edits: {models/distances.sql: ["id, km", "id"]}
  outcomes: {distances: SCHEMA, keeps_distance: BREAKS}
a dropped column that a semantic model and a macro's loop use:
  edits: {models/crew.sql: [", 3 as trips", ""]}
  outcomes: {crew: SCHEMA, staff: BREAKS, crew_copy: UNKNOWN}
a dropped column that a hook names:
  edits: {models/kinds.sql: ["id, kind,", "id,"]}
  verdict: BREAKS
an edited hook:
  edits: {models/kinds.sql: [lower, upper]}
  outcomes: {kinds: VALUES}
a new grant:
  edits: {models/capacity.sql: ["select", "{{ config(post_hook='grant select on {{ this }} to clerks') }}select"]}
  outcomes: {}
an edited Python model:
  edits: {models/forecast.py: ['"capacity")', '"capacity").limit(1)']}
  outcomes: {forecast: UNKNOWN}
  selector: forecast
a snapshot that checks other columns:
  edits: {snapshots/route_history.sql: ["['name']", "'all'"]}
  outcomes: {route_history: ROWS}
a value of a seed:
  edits: {seeds/routes.csv: [",30", ",31"]}
  outcomes: {routes: VALUES, distances: VALUES}
  selector: distances routes
a renamed column of a seed:
  edits: {seeds/routes.csv: [",km", ",miles"]}
  outcomes: {routes: SCHEMA, distances: BREAKS, keeps_distance: BREAKS}
  notice: --full-refresh --select routes
the same, without the base's file:
  apart: true
  edits: {seeds/routes.csv: [",km", ",miles"]}
  verdict: BREAKS
