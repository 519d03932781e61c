name: life_expectancy
description: The World Health Organization's life expectancy, by country, year and sex.
var-map-path: ../../var_maps/public/life_expectancy.csv
operations:
  observations:
    type: append
    files:
      '\.xml$': default
output:
  path: ../../output
