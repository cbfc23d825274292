"""The combinations of types that the `Ex` routines were recorded to take."""

import csv
import functools

from harness.product import SOURCE_DIR
from harness.routines import Routine


def type_arguments(routine: Routine) -> list[str]:
    return [each.name for each in routine.params if each.name.lower().endswith("type")]


@functools.cache
def recorded() -> list[dict]:
    with (SOURCE_DIR / "tests/data/types.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def accepted_types(routine: Routine) -> list[dict[str, int]]:
    """Each by the lower-case names of the arguments."""
    names = [name.lower() for name in type_arguments(routine)]
    return [
        dict(zip(names, map(int, row["types"].split()), strict=True))
        for row in recorded()
        if row["routine"] == routine.name.removesuffix("_64")
    ]
