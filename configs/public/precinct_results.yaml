name: precinct_results
description: North Dakota's general election of 2016, with a row for each office, precinct and candidate.
var-map-path: ../../var_maps/public/precinct_results.csv
operations:
  votes:
    type: append
    files:
      'general__(?P<office>\w+?)__precinct':
        sheet: ^(?!County Results|District) # those hold the counties' votes again
        unpivot: { votes: "^(?P<candidate>(?!TOTALS).+)" }
output:
  path: ../../output
