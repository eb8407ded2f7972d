name: ferries
profile: ferries
flags: {send_anonymous_usage_stats: false}
vars: {min_cents: 0, lookback: 3}
on-run-start:
  - create schema if not exists raw
  - create table if not exists raw.tickets (id int, route_id int, cents int, kind text, sold_at date, desk text)
models:
  ferries:
    marts: {+schema: marts, +materialized: table}
