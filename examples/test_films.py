"""Run with `pytest examples`."""

from typing import Any

import pytest
from pymongo.database import Database
from pymongo.errors import DuplicateKeyError


def test_titles_are_unique(db: Database[dict[str, Any]]) -> None:
    db.films.create_index("title", unique=True)
    db.films.insert_one({"title": "Harbour Lights"})
    with pytest.raises(DuplicateKeyError):
        db.films.insert_one({"title": "Harbour Lights"})


def test_each_test_starts_empty(db: Database[dict[str, Any]]) -> None:
    assert db.list_collection_names() == []
