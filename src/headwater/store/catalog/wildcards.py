"""Matching wildcard names, such as `shop.orders_*`, with the tables that they stand for."""


def fits(table: str, wildcard: str) -> str:
    """Return the condition that one asset is among those that another stands for. Either may lack its project."""
    return f"""({wildcard}.name LIKE '%*' AND {table}.name NOT LIKE '%*' AND {table}.namespace = {wildcard}.namespace
        AND ({table}.kind, {wildcard}.kind) = ('DATASET', 'DATASET')
        AND starts_with(substring({table}.name FROM '[^.]*\\.?[^.]*$'),
                        substring({wildcard}.name FROM '([^.]*\\.?[^.]*)\\*$')))"""
