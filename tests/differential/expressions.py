"""Aggregation expressions, mostly of the types that each operator wants."""
from queries import COMPARISONS, Queries
from values import DATES, FIELDS, PATTERNS, STRINGS

ZONES = [
    "UTC",
    "America/New_York",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Australia/Lord_Howe",
    "-03:30",
]
UNITS = ["millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"]
FORMATS = ["%Y-%m-%d", "%G-%V-%u %H:%M:%S.%L", "%j %U %w %z %Z %%", "%d %b %B"]
DATE_TEXTS = [
    "2021-03-14",
    "2021-03-14T02:30:00",
    "2021-11-07 01:30",
    "2020-02-29T10:20:30.456Z",
    "March 5, 2021",
    "x",
]
TARGETS = ["int", "long", "double", "decimal", "string", "bool", "date", "objectId"]
SHIFT = {"startDate": "date", "unit": "unit", "amount": "small", "timezone?": "zone"}
SEARCH = {"input": "string", "regex": "pattern"}

# For each type of result: the operators, with the kinds of their arguments. `?` marks an optional one.
OPERATORS = {
    "number": [
        ("$add $multiply $sum $avg $min $max", ["number", "number", "number?"]),
        ("$subtract $divide $mod $pow $log $atan2", ["number", "number"]),
        (
            "$abs $ceil $floor $sqrt $exp $ln $log10 $degreesToRadians $radiansToDegrees $sigmoid",
            ["number"],
        ),
        ("$sin $cos $tan $asin $acos $atan $sinh $cosh $tanh $asinh $acosh $atanh", ["number"]),
        ("$round $trunc", ["number", "small?"]),
        ("$bitAnd $bitOr $bitXor", ["small", "number"]),
        ("$bitNot", ["small"]),
        ("$toInt $toLong $toDouble $toDecimal", ["any"]),
        ("$size $sum $avg $stdDevPop $stdDevSamp", ["array"]),
        ("$cmp", ["any", "any"]),
        ("$strLenBytes $strLenCP $binarySize", ["string"]),
        ("$strcasecmp", ["string", "string"]),
        ("$indexOfBytes $indexOfCP", ["string", "string", "small?", "small?"]),
        ("$indexOfArray", ["array", "any", "small?", "small?"]),
        ("$bsonSize", ["object"]),
        (
            "$year $month $dayOfMonth $hour $minute $second $millisecond",
            {"date": "date", "timezone?": "zone"},
        ),
        (
            "$dayOfWeek $dayOfYear $week $isoWeek $isoWeekYear $isoDayOfWeek",
            {"date": "date", "timezone?": "zone"},
        ),
        (
            "$dateDiff",
            {
                "startDate": "date",
                "endDate": "date",
                "unit": "unit",
                "timezone?": "zone",
                "startOfWeek?": "day",
            },
        ),
        ("$median", {"input": "array", "method": "method"}),
    ],
    "string": [
        ("$concat", ["string", "string"]),
        ("$toLower $toUpper", ["string"]),
        ("$toString $type", ["any"]),
        ("$substr $substrBytes $substrCP", ["string", "small", "small"]),
        ("$trim $ltrim $rtrim", {"input": "string", "chars?": "string"}),
        (
            "$replaceOne $replaceAll",
            {"input": "string", "find": "separator", "replacement": "string"},
        ),
        (
            "$dateToString",
            {"date": "date", "format?": "format", "timezone?": "zone", "onNull?": "string"},
        ),
    ],
    "bool": [
        (" ".join(COMPARISONS), ["any", "any"]),
        ("$and $or", ["bool", "any?"]),
        ("$not $isArray $isNumber $toBool", ["any"]),
        ("$in", ["any", "array"]),
        ("$setEquals $setIsSubset", ["array", "array"]),
        ("$allElementsTrue $anyElementTrue", ["array"]),
        ("$regexMatch", SEARCH),
    ],
    "date": [
        ("$add $subtract", ["date", "number"]),
        ("$toDate", ["any"]),
        ("$dateAdd $dateSubtract", SHIFT),
        (
            "$dateTrunc",
            {
                "date": "date",
                "unit": "unit",
                "binSize?": "small",
                "timezone?": "zone",
                "startOfWeek?": "day",
            },
        ),
        (
            "$dateFromParts",
            {
                "year": "year",
                "month?": "small",
                "day?": "small",
                "hour?": "number",
                "timezone?": "zone",
            },
        ),
        (
            "$dateFromParts",
            {
                "isoWeekYear": "year",
                "isoWeek?": "small",
                "isoDayOfWeek?": "small",
                "millisecond?": "small",
            },
        ),
        (
            "$dateFromString",
            {"dateString": "date_text", "timezone?": "zone", "onError?": "date", "onNull?": "date"},
        ),
    ],
    "array": [
        ("$concatArrays", ["array", "array"]),
        ("$setDifference", ["array", "array"]),
        ("$reverseArray", ["array"]),
        ("$slice", ["array", "small", "small?"]),
        ("$range", ["small", "small", "small?"]),
        ("$split", ["string", "separator"]),
        ("$objectToArray", ["object"]),
        ("$firstN $lastN", {"input": "array", "n": "small"}),
        ("$minN $maxN", {"input": "distinct", "n": "small"}),
        ("$sortArray", {"input": "distinct", "sortBy": "order"}),
        ("$topN $bottomN", {"input": "distinct", "sortBy": "direction", "n": "small"}),
        ("$zip", {"inputs": "arrays", "useLongestLength?": "flag"}),
        ("$map", {"input": "array", "in": "item"}),
        ("$filter", {"input": "array", "cond": "item", "limit?": "small"}),
        ("$regexFindAll", SEARCH),
    ],
    "object": [
        ("$mergeObjects", ["object", "object?"]),
        ("$arrayToObject", ["pairs"]),
        ("$setField", {"field": "name", "input": "object", "value": "any"}),
        ("$unsetField", {"field": "name", "input": "object"}),
        ("$dateToParts", {"date": "date", "timezone?": "zone", "iso8601?": "flag"}),
        ("$regexFind", SEARCH),
    ],
    "any": [
        ("$cond", ["bool", "any", "any"]),
        ("$ifNull", ["any", "any", "any?"]),
        ("$arrayElemAt", ["array", "small"]),
        ("$first $last $min $max", ["array"]),
        ("$getField", {"field": "name", "input": "object"}),
        ("$convert", {"input": "any", "to": "target", "onError?": "string", "onNull?": "string"}),
        ("$reduce", {"input": "array", "initialValue": "any", "in": "step"}),
        ("$switch", {"branches": "branches", "default?": "any"}),
        ("$let", {"vars": "variables", "in": "item"}),
    ],
}

CHOICES = {
    "zone": ZONES,
    "unit": UNITS,
    "day": ["monday", "Sun", "FRIDAY"],
    "format": FORMATS,
    "target": TARGETS,
    "name": FIELDS,
    "flag": [True, False],
    "year": [1999, 2021],
    "method": ["approximate"],
    "pattern": PATTERNS + ["a", "é|本"],
    "separator": ["a", ",", " ", "b,"],
    "date_text": DATE_TEXTS + [None],
    "direction": [1, -1],
    "order": [1, -1],
    "item": [
        "$$this",
        "$$this.a",
        {"$isNumber": "$$this"},
        {"$gt": ["$$this", 1]},
        ["$$this", "$a"],
    ],
    "step": [["$$value", "$$this"], {"$max": ["$$value", "$$this"]}, "$$this.a"],
}


class Expressions(Queries):
    def literal(self, kind):
        return {
            "$literal": {
                "number": self.number,
                "string": lambda: self.choice(STRINGS),
                "bool": lambda: self.chance(0.5),
                "date": lambda: self.choice(DATES),
                "array": lambda: self.several(lambda: self.value(1), 0, 4),
                "object": lambda: self.fields(1, 0.6),
                "any": self.value,
            }[kind]()
        }

    def argument(self, kind, depth):
        if kind in CHOICES:
            return self.choice(CHOICES[kind])
        special = {
            "small": lambda: self.choice([None, 1.5, 2.0])
            if self.chance(0.1)
            else self.randint(-2, 5),
            "arrays": lambda: self.several(lambda: self.expression("array", depth), 1, 2),
            # Sets have no defined order, and equal items none among themselves.
            "distinct": lambda: {
                self.choice(["$setUnion", "$setIntersection"]): [
                    self.sample([1, 2.5, "a", None, [1], {"a": 1}], 4) for _ in range(2)
                ]
            },
            "pairs": lambda: {"$objectToArray": self.expression("object", depth)}
            if self.chance(0.5)
            else self.several(lambda: [self.choice(FIELDS), self.expression("any", depth)], 0, 3),
            "branches": lambda: self.several(
                lambda: {
                    "case": self.expression("bool", depth),
                    "then": self.expression("any", depth),
                },
                1,
                2,
            ),
            "variables": lambda: {"this": self.expression("any", depth)},
        }
        return special[kind]() if kind in special else self.expression(kind, depth)

    def call(self, kind, depth):
        names, signature = self.choice(OPERATORS[kind])
        return self.call_of(self.choice(names.split()), signature, depth)

    def call_of(self, name, signature, depth):
        if isinstance(signature, list):
            count = self.randint(sum(not part.endswith("?") for part in signature), len(signature))
            arguments = [self.argument(part.rstrip("?"), depth) for part in signature[:count]]
        else:
            arguments = {
                name.rstrip("?"): self.argument(part, depth)
                for name, part in signature.items()
                if not name.endswith("?") or self.chance(0.5)
            }
        return {name: arguments[0] if name == "$sigmoid" else arguments}

    def expression(self, kind, depth):
        if self.chance(0.12):
            return "$" + self.path()
        if kind == "any" and self.chance(0.7):
            kind = self.choice(list(OPERATORS))
        return self.call(kind, depth - 1) if depth > 0 and self.chance(0.4) else self.literal(kind)

    def safe_expression(self):
        """One that fails for no document, so that the order of evaluation cannot show."""
        field, other = "$" + self.path(), "$" + self.choice([self.path(), "g", "n"])
        return self.choice(
            [
                field,
                field,
                other,
                [field, other],
                {"x": field},
                {"$type": field},
                {"$ifNull": [field, other]},
                {"$gt": [field, other]},
                {"$add": ["$n", "$g"]},
                {"$cond": [field, other, "$$REMOVE"]},
            ]
        )
