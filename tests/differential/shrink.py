"""Makes a failing case smaller, one part at a time."""

# Without these a case would fail for another reason, or lose the order that defines its answer.
KEPT = {
    "_id",
    "main",
    "other",
    "name",
    "find",
    "aggregate",
    "count",
    "distinct",
    "update",
    "delete",
    "cursor",
    "q",
    "u",
    "multi",
    "limit",
    "sort",
    "$sort",
    "sortBy",
    "i",
}


def smaller(value):
    """Every value that has one part less, or a part in the place of what held it."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            if item != {"$sort": {"_id": 1}}:
                yield value[:position] + value[position + 1 :]
        for position, item in enumerate(value):
            for part in smaller(item):
                yield value[:position] + [part] + value[position + 1 :]
    elif isinstance(value, dict):
        for name, item in value.items():
            if name not in KEPT:
                yield {other: part for other, part in value.items() if other != name}
            if name.startswith("$") and isinstance(item, (list, dict)) and name not in KEPT:
                parts = item if isinstance(item, list) else item.values()
                yield from (part for part in parts if isinstance(part, dict))
        for name, item in value.items():
            if "sort" not in name.lower():
                yield from (value | {name: part} for part in smaller(item))


def shrink(case, still_fails, attempts=400):
    """`case` is a dictionary, and keeps all of its keys."""
    for name in ("indexes", "docs", "command", "docs"):
        failures = 0
        while attempts > 0:
            options = list(smaller(case[name]))[failures:]
            if not options:
                break
            attempts -= 1
            candidate = case | {name: options[0]}
            if still_fails(candidate):
                case = candidate
            else:
                failures += 1
    return case
