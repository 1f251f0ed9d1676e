"""Documents, paths and values. They come from small pools, so that filters and joins often match."""
import datetime
import math
from random import Random

from bson import Binary, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp

FIELDS = ["a", "b", "c"]
SMALL_NUMBERS = [0, 1, 2, 3, -1, 5, 1.0, 2.5, -1.5, Int64(2), Int64(7)]
EDGE_NUMBERS = [
    -0.0,
    0.1,
    1e300,
    math.nan,
    math.inf,
    -math.inf,
    2**31 - 1,
    -(2**31),
    Int64(2**53 + 1),
    2.0**53,
    Int64(2**63 - 1),
    Int64(-(2**63)),
    Decimal128("1"),
    Decimal128("2.50"),
    Decimal128("-0.3"),
    Decimal128("NaN"),
    Decimal128("Infinity"),
]
STRINGS = ["", "a", "A", "ab", "b", "é", "fig tree", " 12", "12", "-3.5", "a,b,,c", "日本語"]
DATES = [
    datetime.datetime(1969, 12, 31, 23, 59, 59, 999000),
    datetime.datetime(2000, 1, 1),
    datetime.datetime(2020, 2, 29, 12),
    datetime.datetime(2021, 1, 3, 23, 30, 15, 250000),
    datetime.datetime(2021, 3, 14, 7, 30),
    datetime.datetime(2021, 3, 13, 7, 30),
    datetime.datetime(2021, 11, 7, 5, 30),
    datetime.datetime(2021, 11, 7, 6, 30),
    datetime.datetime(2021, 10, 31, 0, 30),
    datetime.datetime(1987, 5, 31, 22),
]
PATTERNS = [Regex("^a"), Regex("a", "i"), Regex("b$"), Regex("(a)|(b)"), Regex(r"\d+"), Regex("^")]
RARE = [
    ObjectId("5f1d7a00aa11bb22cc33dd44"),
    Binary(b"\x05\x01", 128),
    Timestamp(1600000000, 2),
    MinKey(),
    MaxKey(),
]


class Values(Random):
    def chance(self, probability):
        return self.random() < probability

    def one_of(self, *makers):
        return self.choice(makers)()

    def several(self, maker, least, most):
        return [maker() for _ in range(self.randint(least, most))]

    def some(self, **options):
        """Each of the options, or not."""
        return {name: value for name, value in options.items() if self.chance(0.5)}

    def number(self):
        return self.choice(EDGE_NUMBERS if self.chance(0.15) else SMALL_NUMBERS)

    def scalar(self):
        pools = [SMALL_NUMBERS, STRINGS, [None], [True, False], EDGE_NUMBERS, DATES[:3], RARE]
        return self.choice(self.choices(pools, [10, 4, 2, 1, 1, 1, 0.5])[0])

    def value(self, depth=2):
        if depth == 0 or self.chance(0.5):
            return self.scalar()
        if self.chance(0.55):
            return self.several(lambda: self.value(depth - 1), 0, 3)
        return self.fields(depth - 1, 0.5)

    def fields(self, depth, presence):
        return {name: self.value(depth) for name in FIELDS if self.chance(presence)}

    def documents(self, count):
        """Besides the loose fields, each has a group `g`, a unique `i`, a date `t` and often an `n`."""
        start = datetime.datetime(2021, 1, 30)
        places = self.sample(range(count * 2), count)
        return [
            {
                "_id": number,
                **self.fields(3, 0.8),
                "g": self.randint(0, 2),
                "i": place,
                "t": start + datetime.timedelta(hours=7 * place),
                **({"n": self.choice(SMALL_NUMBERS + [None])} if self.chance(0.85) else {}),
            }
            for number, place in enumerate(places)
        ]

    def path(self, extra_steps=()):
        steps = FIELDS * 2 + list(extra_steps)
        length = self.choices([0, 1, 2], [5, 3, 1])[0]
        return ".".join([self.choice(FIELDS)] + [self.choice(steps) for _ in range(length)])
