name: jail_census
description: Allegheny County's daily jail census.
var-map-path: ../../var_maps/public/jail_census.csv
codes-path: ../../var_maps/public/codes.csv
operations:
  census:
    type: append
    files:
      jail_census: default
output:
  path: ../../output
