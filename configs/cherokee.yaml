# yaml-language-server: $schema=../docs/config.schema.json
name: cherokee
description: Made-up tax digests for three years, with each parcel's owner, exemptions and outbuildings.
root-path: ../sample_data/cherokee
var-map-path: ../var_maps/cherokee.csv
operations:
  merge-years:
    type: merge
    groups: ["2020", "2021", "2022"]
    files:
      ".*d_real.*": cherokee # pattern: parser
      ".*d_owner.*": cherokee
      ".*d_calcexemptions.*": cherokee
      ".*d_accsry.*": cherokee
    key: [parcel_id, tax_year] # new names
    join-type: outer
  append-years:
    type: append
    files:
      merge-years: default # another operation's result
output:
  path: ../output
  formats: [csv, parquet]
