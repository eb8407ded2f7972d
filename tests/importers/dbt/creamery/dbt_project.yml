# The project behind ../creamery.json. scripts/build-dbt-fixture.py builds it with the real dbt.
# One delivery has no litres, so a test fails. The deliveries are old, and one model does not bind.
name: creamery
profile: creamery
flags: {send_anonymous_usage_stats: false}
on-run-start:
  - create schema if not exists dairy
  - create table if not exists dairy.farms as from (values (1, 'Holm', 'holm@farms.example'), (2, 'Lea', null)) v (id, name, email)
  - >
    create table if not exists dairy.deliveries as
    from (values (1, 1, 40, 'a', timestamp '2024-05-01'), (2, 2, null, 'x', timestamp '2024-05-02')) v (id, farm_id, litres, grade, at_time)
