"""What every stage shares: errors, problems, the ledger, limits and the typed table."""
