name: t
root-path: data
var-map-path: map.csv
operations:
  joined: {type: merge, key: id, files: {sales: default, owners: default}}
max-problems: unlimited
output: {path: out}
