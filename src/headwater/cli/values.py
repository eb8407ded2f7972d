"""Values as commands print them. Long ones are shortened for people, while JSON and CSV have them whole."""

import json

from headwater.model.syncs.tables import Json
from headwater.model.wording import cut_at_difference


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def before_and_after(before: str, after: str) -> str:
    return " -> ".join(cut_at_difference(before, after))
