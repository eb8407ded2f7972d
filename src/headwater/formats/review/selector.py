"""A review as the argument of `dbt build --select`."""

from headwater.model.review.results import Review


def selector(review: Review) -> str:
    """Write the selector on one line, or nothing at all if nothing needs rebuilding."""
    return f"{review.selector}\n" if review.selector else ""
