"""Differences from mongod that are understood. `docs/compatibility.md` lists the same ones."""


def explanation(case, ours, theirs):
    """The reason why two answers differ, or None if there is no known one."""
    if "update" in case["command"] and ours == ["error 171"]:
        return "only Sheaf has the index that refuses parallel arrays"
    if ["error"] in (ours, theirs) and any(line.endswith(", r: None}") for line in ours + theirs):
        return "one argument is null and another is not valid"
    return None
