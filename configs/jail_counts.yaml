name: jail_counts
description: Made-up jail populations. The state's published count is trusted first; rosters fill its gaps.
root-path: ../sample_data/jails
var-map-path: ../var_maps/jail_counts.csv
operations:
  held:
    type: append
    files:
      jail_rosters.yaml: config
    include: custody_status NOT IN ('RELEASED', 'REMOVED_WITHOUT_INFO')
    columns:
      month: roster_date
  rolled-up:
    type: aggregate
    files:
      held: default
    key: [county, month]
    values:
      population: COUNT(*)
    columns:
      source: "'rosters'"
  stitched:
    type: merge
    files: # in order of trust
      monthly_counts: default
      rolled-up: default
    key: [county, month]
    expect: one-to-one
    on-conflict: first
    sort: [county, month]
output:
  path: ../output
