# One line for each account of a fund's printed ledger.
# A full code is fund-function-department-division-cost center-grant-unused-unused-account.
- select: '^"?\d{4}-\d\d-\d\d-'
- transform:
    pattern: '^"?(\d{4})-(\d\d)-(\d\d)-(\w{3})-(\d{4})-\d{5}-\d{5}-\d{3}-(\d{6})-[^,]*'
    replacement: $6,$1,$3,$4,$2,$5
- pluck-columns: [1, 10, 2, 3, 4, 5, 6]
