name: new_york_jails
description: New York's average daily jail census, with a row for each facility, measure and month.
var-map-path: ../../var_maps/public/new_york_jails.csv
operations:
  months:
    type: unpivot
    files:
      'ny.*\.pdf':
        pages: 3-
        capture: '\(as of (?P<report_date>[\d/]+)\)'
        date-format: "%m/%d/%Y"
        fill-down: [FACILITY]
    key: [facility, measure, report_date]
    names-to: month
    values-to: people
    columns:
      granularity: "'monthly average'"
output:
  path: ../../output
