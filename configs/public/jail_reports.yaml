name: jail_reports
description: County jail populations from four states' PDF reports, each checked against its printed total.
var-map-path: ../../var_maps/public/jail_reports.csv
operations:
  counties:
    type: append
    files:
      'ga_.*\.pdf':
        pages: 8-
        capture: 'AS OF: ?(?P<as_of>.+)'
      'fl_.*\.pdf':
        pages: 3-4
        capture: 'Population for (?P<as_of>\w+ \d{4})'
        date-format: "%B %Y"
      'tx_2017.*\.pdf': &texas
        capture: 'Report for (?P<as_of>[\d/]+)'
        date-format: "%m/%d/%Y"
      'tx_2003.*\.pdf':
        <<: *texas
        # It prints 7,042 available beds, but its rows sum to 7,044.
        totals: { row: ^Total, tolerance: 2 }
      'ky_.*\.pdf':
        skip: Secure (Male|Female) # each facility's rows by sex
        replace: { Date: { 12/20/218: 12/20/2018 } }
output:
  path: ../../output
