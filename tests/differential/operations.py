"""Whole commands on the collections `main` and `other`."""
from expressions import OPERATORS
from pipelines import Pipelines
from queries import POSITIONS
from values import FIELDS

DOCUMENTS = 12


class Operations(Pipelines):
    def collation(self):
        return (
            {"collation": {"locale": "en", "strength": self.randint(1, 2)}}
            if self.chance(0.07)
            else {}
        )

    def find(self):
        command = {"find": "main", "filter": self.filter()} | self.collation()
        if self.chance(0.4):
            command |= {"sort": self.sort()} | self.some(
                limit=self.randint(1, 5), skip=self.randint(0, 3)
            )
        return command | ({"projection": self.projection()} if self.chance(0.3) else {})

    def summary(self):
        return self.choice(
            [{"count": "main"}, {"distinct": "main", "key": self.path(POSITIONS)}]
        ) | self.some(query=self.filter())

    def evaluation(self):
        project = {"$project": {"r": self.call(self.choice(list(OPERATORS) + ["number"]), 2)}}
        return {
            "aggregate": "main",
            "pipeline": [{"$match": {"_id": self.randrange(DOCUMENTS)}}, project],
            "cursor": {},
        }

    def aggregation(self):
        return {"aggregate": "main", "pipeline": self.pipeline(), "cursor": {}} | self.collation()

    def write(self):
        one = {"_id": self.randrange(DOCUMENTS)}
        field = self.choice(FIELDS)
        name, operand = self.modifier()
        statement = self.choice(
            [
                {"q": one} | self.update(),
                {"q": one} | self.update(),
                {"q": one} | self.update(),
                {"q": self.filter(1), "multi": True} | self.update(),
                {"q": {"_id": 99} | self.filter(1), "upsert": True} | self.update(),
                {
                    "q": one | {field: self.condition(0)},
                    "u": {name: {field + self.choice([".$", ".$.a"]): operand}},
                },
            ]
        )
        if self.chance(0.07):
            return {"delete": "main", "deletes": [{"q": self.filter(), "limit": 0}]}
        return {"update": "main", "updates": [statement]}

    def case(self, kinds):
        """The documents and indexes of both collections, and commands to run on them."""
        return (
            {name: self.documents(DOCUMENTS) for name in ("main", "other")},
            {
                name: [self.index(f"i{n}") for n in range(self.randint(0, 5))]
                for name in ("main", "other")
            },
            [getattr(self, self.choice(kinds))() for _ in range(100)],
        )


KINDS = [
    "find",
    "find",
    "summary",
    "evaluation",
    "evaluation",
    "aggregation",
    "aggregation",
    "write",
]
