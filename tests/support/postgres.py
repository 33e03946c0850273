"""A throw-away PostgreSQL cluster, run from the binaries that are installed on this machine."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

# PostgreSQL refuses to run as root.
_USER = "postgres" if os.geteuid() == 0 else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _binaries():
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not found:
        raise RuntimeError(
            "PostgreSQL is not installed. Install it, or deselect these tests: -m 'not postgres'"
        )
    return Path(found).resolve().parent


class Cluster:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def run(self, program, *arguments):
        command = [_binaries() / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(command, user=_USER, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def client(self, program, url, *arguments):
        subprocess.run([_binaries() / program, "--dbname", url, *arguments], check=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "--mode", "immediate")

    def new_database(self):
        """The URL of an empty database."""
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://turnproof@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="turnproof-pg-") as folder:
        if _USER:
            shutil.chown(folder, _USER)
        cluster = Cluster(Path(folder))
        # The C locale knows no Russian letter case, so nothing can lean on the database for it.
        cluster.run(
            "initdb", "--username=turnproof", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        cluster.start()
        try:
            yield cluster
        finally:
            if (cluster.folder / "data" / "postmaster.pid").exists():
                cluster.stop()
