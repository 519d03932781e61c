name: asheville
description: The City of Asheville's printed ledgers, with their departments' names.
var-map-path: ../../var_maps/public/asheville.csv
parsers:
  actuals: &ledger
    columns: [Account Code, Amount, Fund, Department, Division, Function, Cost Center]
    lines: asheville_actuals.lines.yaml
  budget:
    <<: *ledger
    lines: asheville_budget.lines.yaml
operations:
  ledgers:
    type: append
    files:
      'raw/.*_fund_\d{4}': actuals
      raw/16-budget: budget
  accounts:
    type: merge
    files:
      ledgers: default
      segment-departments: default
    key: [department]
    join-type: left
    expect: many-to-one
output:
  path: ../../output
