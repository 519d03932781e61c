"""Run the tasks of a plan: schedule, spill, cache and account for them."""
