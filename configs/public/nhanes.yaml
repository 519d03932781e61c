name: nhanes
description: NHANES demographics and depression screener, for each two-year cycle.
var-map-path: ../../var_maps/public/nhanes.csv
operations:
  people:
    type: merge
    groups: [I, J]
    files:
      DEMO_: default
      DPQ_: default
    key: [person_id]
    expect: one-to-one
    join-type: left
output:
  path: ../../output
