"""A throwaway PostgreSQL server on a Unix socket of its own, for the tests and the benchmark."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "s3cret-pass"


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH; None if it is not installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def running_server(*settings):
    """Gives its URL. The user `postgres` has PASSWORD."""
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def call(program, *arguments):
            command = [programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        call("initdb", "--no-sync", "--no-locale", "-EUTF8", "-Upostgres", "-Ascram-sha-256", "--pwfile=password")
        options = ["listen_addresses=", f"unix_socket_directories={folder}", "port=5432", *settings]
        call("pg_ctl", "start", "--log=log", "-o", " ".join(f"-c {option}" for option in options))
        try:
            yield f"postgresql://postgres@/postgres?host={folder}&port=5432"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
