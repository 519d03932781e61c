name: homicide_reports
description: The FBI's Supplementary Homicide Reports, as ICPSR ships them.
var-map-path: ../../var_maps/public/homicide_reports.csv
operations:
  incidents:
    type: append
    files:
      example_data: { layout: 'setup\.sas$' } # the .sps file works too
output:
  path: ../../output
