groups:
  - {name: intake, owner: {email: intake@creamery.example}}

sources:
  - name: dairy
    config: {meta: {owner: "Platform <platform@creamery.example>"}}
    tables:
      - name: farms
        columns:
          - {name: name, description: What the farm is called., config: {meta: {contains_pii: false}}}
          - {name: email, description: Where statements go., config: {meta: {contains_pii: true}}}
      - name: deliveries
        config:
          loaded_at_field: at_time
          freshness: {warn_after: {count: 1, period: day}}
        columns:
          - name: farm_id
            data_tests:
              - relationships: {arguments: {to: "source('dairy', 'farms')", field: id}}

models:
  - name: stg_deliveries
    config: {group: intake}
    columns:
      - name: litres
        description: As the tanker's meter read them.
        config: {tags: [measure]}
        data_tests:
          - not_null
          - not_null: {name: good_milk_is_measured, config: {where: "grade = 'a'"}}
      - name: grade
        data_tests:
          - accepted_values: {arguments: {values: [a, b]}, config: {severity: warn}}
  - name: reachable
    columns:
      - {name: farm_id, data_tests: [unique]}
  - name: milk_by_farm
    config: {meta: {owner: Finance}}
    columns:
      - {name: farm_id, data_tests: [not_null]}

exposures:
  - name: payouts
    type: dashboard
    depends_on: [ref('milk_by_farm')]
    owner: {name: Accounts, email: accounts@creamery.example}
