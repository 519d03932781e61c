# In the proposed budget, an account's amounts stand on the line above its full code.
- merge-transform:
    trigger: '^\d{4}-\d\d-\d\d-'
    before: 1
    select: [1, 0]
    separator: ","
    transforms:
      - null
      - pattern: '^(\d{4})-(\d\d)-(\d\d)-(\w{3})-(\d{4})-\d{5}-\d{5}-\d{3}-(\d{6}).*'
        replacement: $6,$1,$3,$4,$2,$5
- pluck-columns: [1, 16, 2, 3, 4, 5, 6]
