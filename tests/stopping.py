"""Runs the command, and sends it a real signal just before its nth change to the outputs.

Each line of input is "SIGNAL N ARGUMENTS...", and is answered with the exit status. Forking spares the imports.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).parent.parent / "src")


def run(number, step, arguments):
    from processor.cli.main import console

    changes = itertools.count()
    has_begun = []

    def before_change(path):
        if "published.json" in path or "unfinished" in path:
            has_begun.append(True)
        if has_begun and next(changes) == step:
            os.kill(os.getpid(), number)

    def audit(event, details):
        if event in ("os.rename", "os.link") or event == "os.remove" and str(details[0]).endswith("unfinished.json"):
            before_change(str(details[:2]))

    if "s3://" in arguments[-1]:
        import s3fs

        real = s3fs.S3FileSystem._call_s3

        def call(self, method, *settings, **named):
            if method.startswith(("put", "copy", "delete")):
                before_change(named.get("Key", ""))
            return real(self, method, *settings, **named)

        s3fs.S3FileSystem._call_s3 = call
    else:
        sys.addaudithook(audit)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[1:] = arguments
    with open("said.txt", "w") as sys.stdout:
        sys.stderr = sys.stdout
        try:
            console()
        except SystemExit as end:
            return end.code


if __name__ == "__main__":
    import processor.api.runner  # noqa: F401

    for line in sys.stdin:
        name, step, *arguments = line.split()
        if not (child := os.fork()):
            os._exit(run(getattr(signal, name), int(step), arguments))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
