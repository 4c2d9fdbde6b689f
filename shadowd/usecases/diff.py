"""`diff`."""

from shadowd.shadows.lookup import Lookup
from shadowd.shadows.reviewing import Reviewed, Reviews


def diff(lookup: Lookup, reviews: Reviews, reference: str) -> Reviewed:
    with lookup.reading(reference) as shadow:
        return reviews.state(shadow)
