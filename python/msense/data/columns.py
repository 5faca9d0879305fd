"""What the names of columns and channels mean, and choosing among them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

Columns = str | int | Sequence[str | int]

UNIT_IN_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")

# These match names as `_bare` leaves them. A column with a role is not a channel.
_ID = "s?(id|name|code|no|number)?"
_ROLES = {
    "path": "(audio|wav)?(path|file|filepath)(name)?",
    "label": f"(label|class|activity|activitylabel|classlabel|category|target|gesture|emotion){_ID}"
    "|gt",
    "group": f"(group|person|subject|user|participant|volunteer|speaker|patient){_ID}",
    "take": f"(trial|session|recording|series|take){_ID}",
    "time": "(elapsed|relative|unix|epoch|utc|local|sensor|system|arrival|creation|logging|date)?"
    "(t|ts|time|times|timestamps?|epoch|elapsed|uptime)(in)?"
    "(s|secs?|seconds|[mun]s|(milli|micro|nano)(s|seconds))?"
    "|(secs?|seconds|ms|(milli|micro|nano)(s|seconds))(elapsed)?",
    "counter": "index|idx|id|row|counter|(sample|frame|packet)(index|id|no|number|counter)"
    r"|unnamed\d+|date",
}
_SENSOR = "(acc|gyr|mag|grav|rot|angular)"
_KINDS = {
    "motion": rf"[agmw]?[xyz]\d?|.*{_SENSOR}.*[xyz](axis)?\d?|[xyz](axis|{_SENSOR}.*)"
    "|roll|pitch|yaw",
    "eeg": r"eeg.*|(fp|af|f|ft|fc|t|c|tp|cp|p|po|o|i)(z|[1-9]|10)",
}


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """The same for two spellings of a name, such as "Acc X" and "acc_x"."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("μ", "u")
    return re.sub(r"[\s_.]", "", folded)


def _bare(name: str) -> str:
    return re.sub(r"\W", "", key(UNIT_IN_BRACKETS.sub("", name)))


def _match(name: str, patterns: dict[str, str]) -> str | None:
    bare = _bare(name)
    return next((meaning for meaning, text in patterns.items() if re.fullmatch(text, bare)), None)


@lru_cache(maxsize=1024)  # the files of a data set repeat their names
def role_of(name: str) -> str | None:
    return _match(name, _ROLES)


@lru_cache(maxsize=1024)
def _kind_named(name: str) -> str | None:
    return _match(name, _KINDS)


def is_channel(name: str) -> bool:
    """Whether the name is that of a motion sensor's axis or of an electrode."""
    return _kind_named(name) is not None


def kind_of(names: Sequence[str]) -> str | None:
    kinds = [_kind_named(name) for name in names]
    return next((kind for kind in _KINDS if 2 * kinds.count(kind) > len(names)), None)


def numbered_apart(names: Sequence[str]) -> list[str]:
    """Names that repeat become "Cz", "Cz #2" and so on."""
    keys = [key(name) for name in names]
    counts = [keys[: i + 1].count(keys[i]) for i in range(len(keys))]
    return [name if n == 1 else f"{name} #{n}" for name, n in zip(names, counts, strict=True)]


def position(name: str, names: Sequence[str]) -> int:
    """Finds a name in any spelling, with or without its unit."""
    for spelling in (str, key, _bare):
        found = [i for i, other in enumerate(names) if spelling(other) == spelling(str(name))]
        if len(found) == 1:
            return found[0]
    raise ValueError(f"it has no column '{name}'; it has {', '.join(names) or 'no names'}")


def listed(columns: Columns) -> list[str | int]:
    choices = [columns] if isinstance(columns, str | int | np.integer) else list(columns)
    if not choices:
        raise ValueError("columns must name at least one channel")
    return choices


def pick(columns: Columns | None, count: int, names: Sequence[str] | None = None) -> list[int]:
    """The positions of the wanted channels among `count`."""
    if columns is None:
        return list(range(count))
    picks = [position(c, names or []) if isinstance(c, str) else c for c in listed(columns)]
    for number in picks:
        if not isinstance(number, int | np.integer) or not 0 <= number < count:
            raise ValueError(f"it has no channel {number!r}; they are numbered 0 to {count - 1}")
    return picks


def label_and_group(
    names: Sequence[str], label: str | None, group: str | None
) -> tuple[int, int | None]:
    """The positions of those two columns: the ones named, or else the ones with the usual names."""
    wanted = {"label": label, "group": group}
    found = {role: position(name, names) for role, name in wanted.items() if name is not None}
    for role in [role for role in wanted if role not in found]:
        usual = [i for i, n in enumerate(names) if role_of(n) == role and i not in found.values()]
        usual = [i for i in usual if _bare(names[i]) == role] or usual
        if len(usual) > 1:
            both = " and ".join(f"'{names[i]}'" for i in usual)
            raise ValueError(f"{both} could each be the {role}; name one with {role}=")
        if usual:
            found[role] = usual[0]
    if "label" not in found:
        raise ValueError(
            f"it has no column label among {', '.join(names)}; name the one to use with label="
        )
    return found["label"], found.get("group")
