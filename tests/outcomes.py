"""All that a run says, to compare two ways of doing it."""


def outcome(ran, with_samples=True):
    """`with_samples` keeps the medians and shapes, which are those of a sample of each file's rows."""
    record = ran.record
    if ran.status:
        return ran.status, record["error"].split("\n")[0]
    for file in () if with_samples else record["ledger"]["files"]:
        file["columns"] = {name: (column["origin"], column["filled"]) for name, column in file["columns"].items()}
    said = {name: record[name] for name in ("ledger", "warnings", "drift", "unmapped")}
    return {"table": ran.table, "problems": ran.problems, "notes": sorted(record["notes"]), **said}
