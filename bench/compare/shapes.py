"""Which field of each kind of data plays which part in the workloads."""

import random
from dataclasses import dataclass
from typing import Any

from .wire import Document


@dataclass(frozen=True)
class Shape:
    number: str  # About a hundred values, or more.
    text: str  # A few words, which seldom repeat.
    nested: str  # A dotted path.
    few: str  # A string or an array of strings with dozens of values.
    many: str  # A path through an array, with many values.
    array: str  # The array on that path.
    size: Document  # An expression that gives a small number.


SHAPES = {
    "films": Shape("year", "title", "cast.0", "genres", "cast", "cast", {"$size": "$cast"}),
    "events": Shape(
        "metrics.metric20",
        "page.title",
        "user.name",
        "user.address.country",
        "items.sku",
        "items",
        {"$size": "$tags"},
    ),
}


def values_at(value: Any, path: str) -> list[Any]:
    if not path:
        return value if isinstance(value, list) else [value]
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdigit():
        return [found for item in value[int(step) :][:1] for found in values_at(item, rest)]
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    return values_at(value[step], rest) if step in value else []


class Draw:
    """New values for each repeat, from a sample of the documents."""

    def __init__(self, sample: list[Document]) -> None:
        self.sample = sample
        self.random = random.Random(1)

    def value(self, path: str) -> Any:
        while not (values := values_at(self.random.choice(self.sample), path)):
            pass
        return self.random.choice(values)

    def quantile(self, path: str, low: float, high: float) -> Any:
        values = sorted(value for document in self.sample for value in values_at(document, path))
        return values[int(self.random.uniform(low, high) * (len(values) - 1))]

    def words(self, path: str, count: int) -> list[str]:
        """Words that follow each other in a text, none of them short enough to be a stop word."""
        while True:
            words = str(self.value(path)).split()
            for start in range(len(words) - count + 1):
                if all(word.isalpha() and len(word) > 4 for word in words[start : start + count]):
                    return words[start : start + count]

    def rare_word(self, path: str) -> str:
        texts = [str(value) for document in self.sample for value in values_at(document, path)]
        return min(
            (self.words(path, 1)[0] for _ in range(40)),
            key=lambda word: sum(word in text for text in texts),
        )
