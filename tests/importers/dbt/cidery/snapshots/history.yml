snapshots:
  - name: pick_history
    relation: ref('pick_log')
    config: {strategy: timestamp, unique_key: id, updated_at: picked_at}
