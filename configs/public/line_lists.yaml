name: line_lists
description: COVID-19 case lists of Hong Kong, Ontario and British Columbia, as one table.
var-map-path: ../../var_maps/public/line_lists.csv
codes-path: ../../var_maps/public/codes.csv
operations:
  cases:
    type: append
    files:
      '\.csv$': default
output:
  path: ../../output
