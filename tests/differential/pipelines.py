"""Pipelines whose answers are defined: every stage that reads the order of rows follows a full sort."""
from expressions import Expressions
from queries import POSITIONS
from values import FIELDS

BY_ID = {"$sort": {"_id": 1}}
GRANULARITIES = ["R5", "R20", "1-2-5", "E12", "E96", "POWERSOF2"]


class Pipelines(Expressions):
    def accumulator(self):
        value = self.safe_expression()
        order = {"sortBy": {"n": self.choice([1, -1]), "_id": 1}, "output": value}
        return self.choice(
            [
                {self.choice(["$sum", "$avg"]): self.choice(["$n", "$g", 1])},
                {"$count": {}},
                {self.choice(["$first", "$last", "$push"]): "$" + self.path()},
                {self.choice(["$min", "$max"]): self.choice(["$i", "$t", {"$type": "$a"}])},
                {self.choice(["$firstN", "$lastN"]): {"input": value, "n": 2}},
                {self.choice(["$minN", "$maxN"]): {"input": "$i", "n": 2}},
                {self.choice(["$top", "$bottom"]): order},
                {self.choice(["$topN", "$bottomN"]): order | {"n": 2}},
                {"$concatArrays": {"$range": [0, "$g"]}},
                {"$median": {"input": "$n", "method": "approximate"}},
                {"$percentile": {"input": "$i", "p": [0, 0.3, 1], "method": "approximate"}},
            ]
        )

    def window(self):
        lower, upper = sorted(self.several(lambda: self.randint(-3, 3), 2, 2))
        bounds = [
            self.choice([lower, lower, "unbounded"]),
            self.choice([upper, upper, "unbounded"]),
        ]
        key, window = self.choice(
            [
                ("i", {"documents": bounds}),
                ("i", {"range": bounds}),
                ("t", {"range": bounds, "unit": "day"}),
            ]
        )
        curve = {"input": "$g"} | ({"unit": "hour"} if key == "t" else {})
        function = self.choice(
            [
                self.accumulator() | {"window": window},
                self.accumulator() | {"window": window},
                self.accumulator(),
                {self.choice(["$rank", "$denseRank", "$documentNumber"]): {}},
                {"$shift": {"output": "$a", "by": lower} | self.some(default=0)},
                {self.choice(["$locf", "$linearFill"]): "$n"},
                {"$expMovingAvg": {"input": "$n", "N": 3}},
                {self.choice(["$derivative", "$integral"]): curve, "window": window},
                {"$minMaxScaler": {"input": "$i"}},
            ]
        )
        return {
            "$setWindowFields": self.some(partitionBy="$g")
            | {"sortBy": {key: 1}, "output": {self.path(): function}}
        }

    def lookup(self):
        local = self.choice([self.path(), "g", "n"])
        fields = {"localField": local, "foreignField": self.choice([self.path(), "g", "n", "_id"])}
        correlation = {
            "$match": {
                "$expr": {self.choice(["$eq", "$eq", "$lt"]): ["$" + fields["foreignField"], "$$v"]}
            }
        }
        tail = [BY_ID] + self.choice(
            [[], [{"$limit": 2}], [{"$project": {"a": 1}}], [{"$count": "n"}]]
        )
        return {
            "$lookup": {"from": "other", "as": self.choice(["m", "m", self.path()])}
            | self.choice(
                [
                    fields,
                    fields,
                    fields | {"pipeline": tail},
                    {"pipeline": [{"$match": self.filter(1)}] + tail},
                    {"let": {"v": "$" + local}, "pipeline": [correlation] + tail},
                ]
            )
        }

    def joined(self):
        lookup = self.lookup()
        output = "$" + lookup["$lookup"]["as"]
        unwind = {"path": output} | self.some(
            preserveNullAndEmptyArrays=True, includeArrayIndex="k"
        )
        return (
            [lookup]
            + self.choice([[], [{"$unwind": unwind}]])
            + self.choice([[], [{"$project": {"x": output + ".a"}}]])
        )

    def graph(self):
        search = {
            "from": "other",
            "startWith": "$" + self.choice(["n", self.path()]),
            "as": "m",
            "connectFromField": self.choice(["n", "g", self.path()]),
            "connectToField": self.choice(["i", "n", "a"]),
        }
        options = self.some(maxDepth=1, depthField="d", restrictSearchWithMatch={"g": {"$gt": 0}})
        return [
            {"$graphLookup": search | options},
            {"$set": {"m": {"$sortArray": {"input": "$m", "sortBy": {"_id": 1}}}}},
        ]

    def row_stage(self):
        """One that keeps `_id`, the order, and the regular fields."""
        return self.one_of(
            lambda: {"$match": self.filter(1)},
            lambda: {"$set": {self.path(): self.safe_expression()}},
            lambda: {"$unset": self.path()},
            lambda: {"$sort": self.sort()},
            lambda: {self.choice(["$limit", "$skip"]): self.randint(1, 6)},
            lambda: {
                "$redact": {
                    "$cond": [
                        {"$eq": ["$a", self.number()]},
                        "$$PRUNE",
                        self.choice(["$$DESCEND", "$$KEEP"]),
                    ]
                }
            },
        )

    def ending(self):
        output = {"r": self.accumulator()}
        return self.one_of(
            lambda: [],
            lambda: [
                {
                    "$project": {
                        self.path(): self.choice([1, 0, self.safe_expression()]),
                        self.path(): 1,
                    }
                }
            ],
            lambda: [{"$replaceWith": {"x": self.safe_expression()}}],
            lambda: [
                {
                    "$unwind": {"path": "$" + self.path()}
                    | self.some(preserveNullAndEmptyArrays=True, includeArrayIndex="k")
                }
            ],
            lambda: [{"$group": {"_id": self.safe_expression()} | output}],
            lambda: [{"$group": {"_id": "$g"} | output}],
            lambda: [self.choice([{"$count": "n"}, {"$sortByCount": "$" + self.path()}])],
            lambda: [
                {
                    "$bucket": {
                        "groupBy": "$" + self.choice(FIELDS + ["n"]),
                        "boundaries": [0, 2, 5],
                        "default": "other",
                    }
                    | self.some(output=output)
                }
            ],
            lambda: [
                {
                    "$bucketAuto": {
                        "groupBy": self.choice(["$i", "$g"]),
                        "buckets": self.randint(1, 5),
                    }
                    | self.some(granularity=self.choice(GRANULARITIES))
                }
            ],
            lambda: [{"$facet": {"x": [self.row_stage()], "y": [{"$count": "n"}]}}],
            lambda: [{"$unionWith": {"coll": "other", "pipeline": [{"$match": self.filter(1)}]}}],
            lambda: [
                {
                    "$densify": {
                        "field": "i",
                        "partitionByFields": ["g"],
                        "range": {
                            "step": self.choice([2, 3, 2.5]),
                            "bounds": self.choice(["partition", [1, 9]]),
                        },
                    }
                }
            ],
            lambda: [
                {
                    "$fill": {
                        "sortBy": {"i": 1},
                        "output": {
                            "n": self.choice(
                                [{"method": "linear"}, {"method": "locf"}, {"value": "$g"}]
                            )
                        },
                    }
                    | self.some(partitionBy="$g")
                }
            ],
            lambda: [self.window()],
            lambda: [self.window()],
            self.joined,
            self.joined,
            self.joined,
            self.graph,
        )

    def pipeline(self):
        start = [{"$match": self.filter(1)}] if self.chance(0.3) else []
        finish = (
            [{"$match": {self.path(POSITIONS): self.condition(0)}}] if self.chance(0.15) else []
        )
        return start + [BY_ID] + self.several(self.row_stage, 0, 2) + self.ending() + finish
