"""The words of SQL's own grammar, which are taken for names only where a name must stand."""

from functools import cache

from headwater.analysis.dialects import Rules

# What SQLGlot matches by its text or never sees, and so is missing from its tables of keywords.
_UNRESERVED = """
    absolute action add after algorithm always at atomic auto before body both breadth break bulk by byte caller
    cascade catch change charset check close clustered collect columns conflict constant continue current cursor
    cycle data deallocate declare deferrable deferred definer delimiter depth deterministic diagnostics disable do
    duplicate each elseif elsif empty enable engine error exception exclude exec exit external fields following for
    forall foreach foreign found generated goto group grouping groups handler identity if ignore immediate immutable
    include increment index initially inout instead invoker key language last leading let level lines local location
    locked loop match matched materialized max metadata mode modify name new no nocount nocycle nolock nonclustered
    nothing notice nowait nulls of off old only open option options order others out output owner path percent
    perform plpgsql pragma preceding precision primary print prior query raise raw read readonly record ref repeat
    respect restrict return returns reverse role root rowtype security setof sets share siblings skip source sql
    sqlexception stable start statement stored strict system tablespace target ties to trailing tran transaction
    trigger try type unbounded unsigned until value variadic varying void volatile wait while within without work
    zone
    century decade year quarter month week day hour minute second millisecond microsecond nanosecond epoch dow doy
    isodow years months weeks days hours minutes seconds weekday dayofweek dayofyear dayofmonth isoweek isoyear
    timezone yy yyyy qq mm dd wk ww dw dy hh mi ss ms
"""


@cache
def sql_words(rules: Rules) -> frozenset[str]:
    """Return the keywords, type names and date parts of a dialect, in capitals."""
    phrases = " ".join(rules.dialect.tokenizer_class.KEYWORDS)
    return frozenset(f"{phrases} {_UNRESERVED.upper()}".split())
