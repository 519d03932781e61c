# processor configs/nyc_sales.yaml --root-path FOLDER
name: nyc_sales
description: The NYC Department of Finance's annual property sales, a workbook for each borough and year.
var-map-path: ../var_maps/nyc_sales.csv
operations:
  sales:
    type: append
    files:
      '\.xlsx?$': default
output:
  path: ../output
  formats: [csv, parquet]
