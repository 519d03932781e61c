name: travis
description: Travis Central Appraisal District's totals for each taxing entity.
var-map-path: ../../var_maps/public/travis.csv
parsers:
  appraisal:
    layout: 'Layout.*\.xlsx$' # the PDF of the same name works too
operations:
  totals:
    type: merge
    files:
      TOTALS: appraisal
      ENTITY: appraisal
    key: [entity_id]
    expect: one-to-one
    join-type: left
output:
  path: ../../output
