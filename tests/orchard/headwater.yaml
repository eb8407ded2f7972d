credentials:
  - {name: survey, service: csv, type: file, schedule: "0 6 * * *"}

datasets:
  - name: raw.survey
    credential: survey
    file: survey.csv
    key: tag
    columns:
      planter: {markings: [personal]}
  - {name: farm.trees, file: trees.csv, key: id, tags: [critical]}
  - {name: farm.plots, credential: survey, file: plots.csv, key: id}
  - {name: lab.grades, file: grades.csv, key: tree_id}
  - {name: farm.moisture, type: time_series, credential: survey, file: moisture.csv}
  - {name: farm.pollination, file: pollination.csv}

sql:
  - {file: models.sql, dialect: postgres}

dashboards:
  - name: Growth
    url: https://reports.example/growth
    reads:
      - {dataset: farm.trees, columns: [height]}

ml_models:
  - {name: Yield forecast, reads: [farm.moisture]}

object_types:
  - name: Plot
    primary_key: id
    title: name
    properties: {id: integer, name: text}
    projections:
      - {name: plots, dataset: farm.plots, key_column: id, columns: {name: name}}

  - name: Tree
    primary_key: id
    title: variety
    properties:
      id: text
      variety: text
      height: {type: number, display_name: Height (m)}
      planter: text
      grade: text
      moisture: {type: number, telemetry: true}
    projections:
      - name: trees
        dataset: farm.trees
        key_column: id
        columns: {variety: variety, height: height, planter: planter}
      - name: grades
        role: enrichment
        dataset: lab.grades
        key_column: tree_id
        columns: {grade: grade, variety: variety}
        time_column: tested_at
        conflicts: most_recent
      - name: moisture
        role: telemetry
        dataset: farm.moisture
        key_column: tree_id
        time_column: at
        columns: {moisture: percent}
    links:
      - {name: plot, target: Plot, cardinality: many_to_one, projection: trees, column: plot_id}
      - name: pollinates
        target: Tree
        cardinality: many_to_many
        dataset: farm.pollination
        key_column: donor
        column: receiver
      - {name: rootstock, target: Tree, cardinality: one_to_one}

groups:
  - name: pickers
    members: [picker-app]
    view: {object_types: [Tree, Plot]}
    edit: {object_types: [Tree]}
  - name: agronomy
    members: [agronomy-app]
    view: {object_types: ["*"], datasets: ["farm.*"], dashboards: ["*"], runs: ["*"], actions: ["*"]}
    clearances: [personal]
