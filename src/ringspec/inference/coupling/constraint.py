"""The kinds of result that a test of a theory can give. docs/method.md defines each."""

from enum import StrEnum


class Constraint(StrEnum):
    """A kind of result. Its value is the text that tables and JSON show."""

    NO_USABLE_EVENT = "no event can test the theory"
    NO_FIT = "the ringdown fits neither Kerr nor this theory"
    OUTSIDE_VALIDITY = "outside the theory's validity"
    PRIOR_DOMINATED = "restates the prior or the validity range"
    REMNANT_PRIOR_EDGE = "set by the edges of the remnant's prior"
    RAILING = "piles up against the end of the range"
    MEASUREMENT = "measurement"
    WEAK_EVIDENCE = "leaves out zero, on weak evidence"
    TWO_SIDED_LIMIT = "limit on both sides"
    UPPER_LIMIT = "upper limit"

    @property
    def bounds_length(self) -> bool:
        """Whether the data bound the theory's length."""
        return self in (
            Constraint.MEASUREMENT,
            Constraint.WEAK_EVIDENCE,
            Constraint.TWO_SIDED_LIMIT,
            Constraint.UPPER_LIMIT,
        )
