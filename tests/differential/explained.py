"""Differences from mongod that are understood. `docs/compatibility.md` lists the same ones."""
import re


def words(lines):
    return sorted(sorted(re.split(r"[ ,{}]+", line)) for line in lines)


def is_refusal(lines):
    return len(lines) == 1 and lines[0].startswith("error") and lines != ["error 1"]


def explanation(case, ours, theirs):
    """The reason why two answers differ, or None if there is no known one."""
    command = repr(case["command"])
    is_update = "update" in case["command"]

    def uses(*names):
        return any(f"'{name}'" in command for name in names)

    rules = {
        "only Sheaf has the index that refuses parallel arrays": is_update
        and ours == ["error 171"],
        "only Sheaf has the hashed index that refuses arrays": is_update
        and ours == ["error"]
        and "'hashed'" in repr(case["indexes"])
        and "[" in " ".join(theirs).partition("} {")[2],
        "a constant is not valid, and no document needs it": ["error"] in (ours, theirs)
        and uses("r")
        and uses("$dateTrunc", "$dateFromParts", "$maxN", "$minN", "$firstN", "$lastN")
        and (
            all("None" in line for line in ours + theirs if line != "error")
            or (theirs == ["error"] and uses("onNull"))
            or re.search(r"'(binSize|n)': (0[,}]|-\d|\d\.5)", command)
        ),
        "mongod rounds an infinite decimal to NaN": uses("$ceil", "$floor")
        and "Infinity" in command
        and "Decimal128('NaN')" in "".join(theirs),
        "an update has two faults, and each server names another": is_update
        and is_refusal(ours)
        and is_refusal(theirs)
        and "error" in ours + theirs,
        "one argument is null and another is not valid": ["error"] in (ours, theirs)
        and any(line.endswith(", r: None}") for line in ours + theirs),
        "an argument that is not needed fails": ours == ["error"]
        and uses("$project")
        and uses("r")
        and uses("$or", "$and", "$switch", "$cond", "$ifNull", "onNull", "onError"),
        "a field that is removed and set again goes last": words(ours) == words(theirs)
        and uses("$unsetField", "$unset", "$set")
        and not is_update,
        "an upsert's fields come in no defined order": words(ours) == words(theirs)
        and uses("upsert"),
        "mongod's greatest percentile of zeros is not zero": "2.22507385851e-308"
        in "".join(theirs),
        "mongod drops the _id of an upsert whose filter cannot match": uses("upsert")
        and (
            ("a new id" in "".join(theirs) and "_id: 99" in "".join(ours))
            or (ours, theirs) == (["error 66"], ["error 11000"])
            and "'$in': []" in command
        ),
        "of two equal values, either is the least": uses("$min", "$max")
        and uses("$literal")
        and ours == [line.replace("r: -0f", "r: 0") for line in theirs],
        "mongod fails to move $all within $elemMatch past a stage": theirs == ["error"]
        and "'$elemMatch': {'$all'" in command
        and uses("$unset"),
    }
    return next((reason for reason, applies in rules.items() if applies), None)
