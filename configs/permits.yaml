name: permits
description: Made-up building permits, read by the custom parser in parsers/blocks.py.
root-path: ../sample_data/permits
var-map-path: ../var_maps/permits.csv
operations:
  years:
    type: append
    files:
      permits_: labelled_blocks
output:
  path: ../output
