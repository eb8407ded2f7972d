# The project behind ../cidery.json. scripts/build-dbt-fixture.py builds it with the real dbt.
name: cidery
profile: cidery
flags: {send_anonymous_usage_stats: false}
on-run-start:
  - create schema if not exists farm
  - create table if not exists farm.picks_2024 (id int, variety_id int, g int, picked_at timestamp, "Picker Name" text)
