"""What a run did, as typed data: the ledger, drift and run.json."""
