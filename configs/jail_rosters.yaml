name: jail_rosters
description: Two made-up jails' monthly rosters. In one, the race A is Asian; in the other, African American.
root-path: ../sample_data/jails
var-map-path: ../var_maps/jail_rosters.csv
codes-path: ../var_maps/jail_codes.csv
operations:
  history:
    type: snapshots
    groups: [north, south] # each jail has snapshots of its own
    files:
      '^(?P<county>north|south)/.*_(?P<day>[\d-]+)\.csv': default
    key: [county, booking_id]
    order: roster_date
    status: custody_status
    checks:
      unique: [county, booking_id, roster_date]
output:
  path: ../output
