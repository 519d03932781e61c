name: parcel_sales
description: A made-up county's sales, each beside the assessment that was in force on its date.
root-path: ../sample_data/parcels
var-map-path: ../var_maps/parcel_sales.csv
operations:
  every-sale:
    type: append
    files:
      ^sales_: default
    overlap: { key: [parcel_id, sold], keep: last } # the rolling extract repeats half a year, with corrections
  assessed:
    type: merge
    files:
      every-sale: default
      ^assessments: default
    key: [parcel_id]
    as-of: { left: sold, right: effective }
    columns:
      ratio: ROUND(assessed_value / price, 3)
    checks:
      unique: [parcel_id, sold]
      warn:
        a market price: price >= 1000
        built after 1600: year_built >= 1600
output:
  path: ../output
