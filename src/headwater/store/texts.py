"""Free text that names a hidden dataset, though no lineage leads there: a comment, dead code, a former name."""

from collections.abc import Iterable

from headwater.model.names import word_list
from headwater.store.assets import visible
from headwater.store.database import Sql


async def naming_hidden(sql: Sql, texts: Iterable[str | None], patterns: list[str] | None) -> set[str]:
    """The texts that hold the whole name of a dataset that the viewer sees in no namespace, however quoted."""
    if patterns is None:
        return set()
    spoken = {text: word_list(text) for text in set(texts) if text}
    records = await sql.fetch(
        f"""SELECT name FROM asset a WHERE last_word = ANY ($1) AND kind = 'DATASET'
        GROUP BY name HAVING NOT bool_or({visible("$2")})""",
        list(set().union(*spoken.values())),
        patterns,
    )
    hidden = {tuple(word_list(record[0])) for record in records}
    lengths, ends = {len(name) for name in hidden}, {name[-1] for name in hidden}
    return {
        text
        for text, words in spoken.items()
        if any(
            tuple(words[max(0, end - length) : end]) in hidden
            for end, word in enumerate(words, 1)
            if word in ends
            for length in lengths
        )
    }
