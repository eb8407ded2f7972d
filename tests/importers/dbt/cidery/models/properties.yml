sources:
  - name: farm
    tables:
      - {name: picks, identifier: picks_2024, description: One row a basket.}
models:
  - name: totals
    description: Récolte by variety.
    columns:
      - {name: variety, data_tests: [unique]}
exposures:
  - name: harvest_report
    type: dashboard
    url: https://reports.example/harvest
    owner: {name: Cidery}
    depends_on: ["ref('totals')", "ref('weighed')"]
  - name: yield_model
    type: ml
    owner: {name: Cidery}
    depends_on: ["ref('forecast')"]
