"""Values as commands print them. Long ones are shortened for people, while JSON and CSV have them whole."""

import json

from headwater.model.syncs.tables import Json

_LONGEST = 120


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def cut(text: str, start: int = 0) -> str:
    end = start + _LONGEST
    return f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"


def before_and_after(before: str, after: str) -> str:
    """Two texts. Long ones are shown from a little before the place where they begin to differ."""
    differing = (place for place, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    same = next(differing, min(len(before), len(after)))
    start = same - 20 if max(len(before), len(after)) > _LONGEST and same > _LONGEST // 2 else 0
    return f"{cut(before, start)} -> {cut(after, start)}"
