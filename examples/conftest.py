"""pytest fixtures that run tests against a throw-away Sheaf. Copy this file beside your tests."""

import os
import subprocess
from collections.abc import Iterator
from typing import Any

import pytest
from pymongo import MongoClient
from pymongo.database import Database


@pytest.fixture(scope="session")
def sheaf_address() -> Iterator[str]:
    """One server for the whole run. Its store is removed when it stops."""
    command = [os.environ.get("SHEAF", "sheaf"), "serve", "--ephemeral", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            announcement = server.stdout.readline()  # "listening on 127.0.0.1:PORT"
            yield f"mongodb://{announcement.split()[-1]}"
        finally:
            server.terminate()


@pytest.fixture
def db(sheaf_address: str) -> Iterator[Database[dict[str, Any]]]:
    """An empty database for each test."""
    client: MongoClient[dict[str, Any]] = MongoClient(sheaf_address)
    with client:
        yield client["test"]
        client.drop_database("test")
