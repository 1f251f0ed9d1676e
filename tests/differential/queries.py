"""Indexes, filters, sorts, projections and updates."""
from values import FIELDS, PATTERNS, Values

POSITIONS = ["0", "1"]
COMPARISONS = ["$eq", "$ne", "$lt", "$lte", "$gt", "$gte"]
TYPES = ["number", "int", "double", "string", "array", "object", "null", "bool", "date", "long"]


class Queries(Values):
    def index(self, name):
        if self.chance(0.15):
            return {"name": name, "key": {self.choice(["$**", "a.$**"]): 1}}
        paths = self.several(lambda: self.choice([self.path(), self.path(), "g", "i", "n"]), 1, 3)
        key = {path: self.choice([1, 1, -1]) for path in paths}
        options = self.choice(
            [
                {},
                {},
                {},
                {"sparse": True},
                {"collation": {"locale": "en", "strength": 2}},
                {"partialFilterExpression": {self.choice(FIELDS): {"$gt": 0}}},
            ]
        )
        return {"name": name, "key": {"n": "hashed"} if self.chance(0.05) else key, **options}

    def operand(self):
        return self.value(2) if self.chance(0.25) else self.scalar()

    def condition(self, depth):
        simple = [
            lambda: {self.choice(COMPARISONS): self.operand()},
            lambda: {self.choice(COMPARISONS): self.scalar()},
            lambda: {
                self.choice(["$gt", "$gte"]): self.number(),
                self.choice(["$lt", "$lte"]): self.number(),
            },
            lambda: {
                self.choice(["$in", "$in", "$nin", "$all"]): self.several(
                    lambda: self.choice(PATTERNS) if self.chance(0.1) else self.operand(), 0, 3
                )
            },
            lambda: self.choice(
                [
                    {"$exists": self.chance(0.5)},
                    {"$exists": self.chance(0.5)},
                    {"$type": self.choice(TYPES)},
                    {"$size": self.randint(0, 2)},
                    {"$mod": [2, self.randint(-1, 1)]},
                    {"$regex": self.choice(PATTERNS)},
                    {
                        self.choice(
                            ["$bitsAllSet", "$bitsAnySet", "$bitsAllClear", "$bitsAnyClear"]
                        ): self.choice([3, [0, 40]])
                    },
                ]
            ),
        ]
        nested = [
            lambda: {"$not": self.condition(depth - 1)},
            lambda: {
                "$elemMatch": self.condition(depth - 1)
                if self.chance(0.5)
                else self.filter(depth - 1, False)
            },
        ]
        return self.one_of(*simple, *(nested if depth > 0 else []))

    def schema(self, depth):
        rules = [
            {"bsonType": self.sample(TYPES, 3)},
            {"minimum": 1},
            {"maximum": 2, "exclusiveMaximum": True},
            {"required": [self.choice(FIELDS)]},
            {"maxLength": 1},
            {"pattern": "^a"},
            {"minItems": 2},
            {"uniqueItems": True},
            {"enum": [self.value(1)]},
            {"maxProperties": 1},
            {"multipleOf": 2},
        ]
        if depth > 0:
            one, other = self.schema(depth - 1), self.schema(depth - 1)
            rules += [
                {"properties": {self.choice(FIELDS): one}},
                {"items": one},
                {"not": one},
                {"items": [one], "additionalItems": other},
                {self.choice(["anyOf", "allOf", "oneOf"]): [one, other]},
                {"patternProperties": {"^a": one}, "additionalProperties": other},
                {"dependencies": {"a": ["b"]}},
            ]
        return self.choice(rules)

    def clause(self, depth, is_top):
        path = (
            self.choice(["g", "i", "n"]) if is_top and self.chance(0.15) else self.path(POSITIONS)
        )
        if depth > 0 and self.chance(0.2):
            return {
                self.choice(["$and", "$or", "$or", "$nor"]): self.several(
                    lambda: self.filter(depth - 1, is_top), 1, 3
                )
            }
        if is_top and self.chance(0.05):
            return {
                "$expr": {
                    self.choice(COMPARISONS): ["$" + self.path(), {"$literal": self.operand()}]
                }
            }
        if is_top and self.chance(0.04):
            return {"$jsonSchema": {"properties": {self.choice(FIELDS): self.schema(2)}}}
        return {path: self.operand() if self.chance(0.25) else self.condition(depth)}

    def filter(self, depth=2, is_top=True):
        return self.clause(depth, is_top) | (self.clause(depth, is_top) if self.chance(0.3) else {})

    def sort(self):
        """It ends with a unique field, so that the order is defined."""
        paths = [self.choice(["g", "n"])] if self.chance(0.3) else []
        paths += [self.path(POSITIONS if self.chance(0.2) else ())] if self.chance(0.7) else []
        return {path: self.choice([1, -1]) for path in paths + [self.choice(["_id", "i"])]}

    def projection(self):
        includes = self.randint(0, 1)
        projection = {self.path(): includes for _ in range(self.randint(1, 2))} | self.some(
            _id=self.randint(0, 1)
        )
        return projection | self.choice(
            [
                {},
                {},
                {},
                {self.path(): {"$slice": self.choice([1, -1, 0, [1, 1], [-2, 1]])}},
                {self.choice(FIELDS): {"$elemMatch": self.condition(0)}},
                {self.path(): "$" + self.path()},
            ]
        )

    def modifier(self):
        each = {"$each": self.several(self.operand, 0, 2)}
        push = each | self.some(
            **{
                "$position": self.randint(-2, 2),
                "$slice": self.randint(-2, 3),
                "$sort": self.choice([1, -1, {"a": 1}, {"a.b": -1}]),
            }
        )
        return self.choice(
            [
                ("$set", self.value()),
                ("$set", self.scalar()),
                ("$unset", 1),
                ("$inc", self.number()),
                ("$mul", self.number()),
                ("$min", self.operand()),
                ("$max", self.operand()),
                ("$rename", self.path()),
                ("$setOnInsert", 1),
                ("$push", self.operand()),
                ("$push", push),
                ("$addToSet", self.operand()),
                ("$addToSet", each),
                ("$pop", self.choice([1, -1])),
                ("$pull", self.operand()),
                ("$pull", self.condition(1)),
                ("$pullAll", each["$each"]),
                ("$bit", {self.choice(["and", "or", "xor"]): self.randint(0, 7)}),
            ]
        )

    def update(self):
        """The `u` of an update statement, with its `arrayFilters`."""
        if self.chance(0.08):
            return {"u": self.some(_id=self.randint(0, 2)) | self.fields(1, 0.5)}
        if self.chance(0.08):
            return {
                "u": [
                    self.choice(
                        [{"$set": {self.path(): "$" + self.path()}}, {"$unset": self.path()}]
                    )
                ]
            }
        operators = {}
        for name, operand in self.several(self.modifier, 1, 2):
            operators.setdefault(name, {})[self.path(POSITIONS + ["3", "$[]", "$[x]"])] = operand
        if not any("$[x]" in path for fields in operators.values() for path in fields):
            return {"u": operators}
        return {"u": operators, "arrayFilters": [{self.choice(["x", "x.a"]): self.condition(0)}]}
