"""The commands that are timed, each with the ratio to mongod that it must reach."""

from collections.abc import Callable
from dataclasses import dataclass

from .shapes import Draw, Shape
from .wire import Document

COLLECTION = "items"
DURABLY = {"writeConcern": {"j": True}}


@dataclass(frozen=True)
class Workload:
    name: str
    floor: float
    command: Callable[[], Document]
    repeats: int = 5


def find(conditions: Document, **options: object) -> Document:
    return {"find": COLLECTION, "filter": conditions, **options}


def count(conditions: Document) -> Document:
    return {"count": COLLECTION, "query": conditions}


def aggregate(*stages: Document) -> Document:
    return {"aggregate": COLLECTION, "pipeline": list(stages), "cursor": {}}


def tally(key: object) -> Document:
    return {"$group": {"_id": key, "n": {"$sum": 1}}}


BEST_TEN: list[Document] = [{"$sort": {"n": -1, "_id": 1}}, {"$limit": 10}]


def without_indexes(shape: Shape, draw: Draw) -> list[Workload]:
    def nearly_all() -> Document:
        return {shape.number: {"$gte": draw.quantile(shape.number, 0, 0.02)}}

    def join() -> Document:
        lookup = {
            "from": "labels",
            "localField": shape.number,
            "foreignField": "_id",
            "as": "label",
        }
        return aggregate(
            {"$match": nearly_all()},
            {"$lookup": lookup},
            {"$unwind": "$label"},
            tally("$label.name"),
        )

    def top_ten() -> Document:
        order = {shape.text: -1, shape.number: 1}
        return find(nearly_all(), sort=order, limit=10, projection={"_id": 0, shape.text: 1})

    def group() -> Document:
        totals = {"_id": f"${shape.number}", "n": {"$sum": 1}, "mean": {"$avg": shape.size}}
        return aggregate({"$match": nearly_all()}, {"$group": totals}, *BEST_TEN)

    def unwind() -> Document:
        return aggregate(
            {"$match": nearly_all()},
            {"$unwind": f"${shape.array}"},
            tally(f"${shape.many}"),
            *BEST_TEN,
        )

    def computed() -> Document:
        key = {"tens": {"$floor": {"$divide": [f"${shape.number}", 10]}}, "size": shape.size}
        return aggregate({"$match": nearly_all()}, tally(key), *BEST_TEN)

    return [
        Workload(
            "unindexed filter",
            8,
            lambda: find(
                {shape.number: draw.value(shape.number), shape.few: draw.value(shape.few)}
            ),
        ),
        Workload("nested equality", 8, lambda: find({shape.nested: draw.value(shape.nested)})),
        Workload(
            "regex",
            8,
            lambda: count(
                {shape.text: {"$regex": draw.words(shape.text, 1)[0][1:], "$options": "i"}}
            ),
        ),
        Workload("top 10", 8, top_ten),
        Workload(
            "distinct", 8, lambda: {"distinct": COLLECTION, "key": shape.few, "query": nearly_all()}
        ),
        Workload("group", 6, group),
        Workload("unwind and group", 6, unwind, 3),
        Workload("computed keys", 6, computed, 3),
        Workload("$lookup", 6, join, 1),
        Workload("drain a large cursor", 3, lambda: find(nearly_all()), 3),
    ]


def index_builds(shape: Shape) -> dict[str, Document]:
    """All but the wildcard index stay for the workloads that follow."""
    return {
        "wildcard": {"$**": 1},
        "single": {shape.number: 1},
        "string": {shape.text: 1},
        "compound multikey": {shape.many: 1, shape.number: 1},
        "text": {shape.text: "text"},
    }


def with_indexes(shape: Shape, draw: Draw) -> list[Workload]:
    def counted_range() -> Document:
        low, high = draw.quantile(shape.number, 0.1, 0.3), draw.quantile(shape.number, 0.5, 0.7)
        return count({shape.number: {"$gte": low, "$lte": high}})

    def both() -> Document:
        low, high = draw.quantile(shape.number, 0.4, 0.45), draw.quantile(shape.number, 0.5, 0.55)
        return count({shape.few: draw.value(shape.few), shape.number: {"$gte": low, "$lte": high}})

    def either() -> Document:
        return count(
            {"$or": [{shape.few: draw.value(shape.few)}, {shape.number: draw.value(shape.number)}]}
        )

    def nearly_all() -> Document:
        wide = {shape.number: {"$gte": draw.quantile(shape.number, 0, 0.02)}}
        return find(wide | {shape.nested: draw.value(shape.nested)})

    def search(words: str, **options: object) -> Document:
        return find({"$text": {"$search": words}}, **options)

    def best_ten() -> Document:
        score = {"score": {"$meta": "textScore"}}
        words = " ".join(draw.words(shape.text, 1) + draw.words(shape.text, 1))
        return aggregate(
            {"$match": {"$text": {"$search": words}}},
            {"$sort": score},
            {"$limit": 10},
            {"$project": {"_id": 0} | score},
        )

    def page() -> Document:
        conditions = {shape.text: {"$gte": draw.value(shape.text)}}
        return find(conditions, sort={shape.text: 1}, limit=10, projection={shape.text: 1})

    return [
        Workload("count a range", 5, counted_range),
        Workload("AND of two indexes", 5, both, 9),
        Workload("OR of two indexes", 5, either, 9),
        Workload("an index that selects nearly everything", 5, nearly_all),
        Workload(
            "index look-up of tens", 3, lambda: find({shape.many: draw.value(shape.many)}), 301
        ),
        Workload(
            "index look-up of thousands",
            3,
            lambda: find({shape.number: draw.value(shape.number)}),
            31,
        ),
        Workload("text: a rare word", 3, lambda: search(draw.rare_word(shape.text)), 31),
        Workload(
            "text: a phrase", 3, lambda: search('"' + " ".join(draw.words(shape.text, 2)) + '"'), 9
        ),
        Workload("text: best 10 for common words", 3, best_ten, 9),
        Workload(
            "one document by _id",
            1.3,
            lambda: {"find": "labels", "filter": {"_id": draw.value(shape.number)}, "limit": 1},
            3001,
        ),
        Workload("a short sorted page", 1.3, page, 1001),
    ]


def writes(shape: Shape, draw: Draw) -> list[Workload]:
    def insert(size: int) -> Document:
        return {
            "insert": COLLECTION,
            "documents": draw.random.choices(draw.sample, k=size),
            **DURABLY,
        }

    def some(width: float) -> Document:
        low = draw.random.uniform(0, 1 - width)
        bounds = draw.quantile(shape.number, low, low), draw.quantile(
            shape.number, low + width, low + width
        )
        return {shape.number: {"$gte": bounds[0], "$lte": bounds[1]}}

    def update() -> Document:
        statement = {"q": some(0.05), "u": {"$inc": {"seen": 1}}, "multi": True}
        return {"update": COLLECTION, "updates": [statement], **DURABLY}

    return [
        Workload("update many", 2, update, 3),
        Workload(
            "delete many",
            2,
            lambda: {"delete": COLLECTION, "deletes": [{"q": some(0.02), "limit": 0}], **DURABLY},
            3,
        ),
        Workload("durable insert with 5 indexes, singly", 1, lambda: insert(1), 301),
        Workload("durable insert with 5 indexes, 1,000 at a time", 1, lambda: insert(1000), 15),
    ]
