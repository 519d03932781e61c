"""Order the operations, schedule their work and keep the ledger."""
