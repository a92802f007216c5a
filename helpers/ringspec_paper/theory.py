"""The paper's theory, with the prior range of ζ that a notebook asks for."""

from dataclasses import replace

from ringspec.errors import InputError
from ringspec.theories import builtin
from ringspec.theories.builtin import MAX_ZETA
from ringspec.theories.theory import Theory


def build_edgb(
    zeta_max: float = MAX_ZETA, pade: bool = True, printed_zeta2: bool = False
) -> Theory:
    """Return EdGB with a flat prior on ζ from 0 to `zeta_max`, which its fits must cover.

    `pade=False` keeps the plain series in spin. `printed_zeta2` takes the published ζ² row.
    """
    if not 0 < zeta_max <= MAX_ZETA:
        raise InputError(
            f"zeta_max must be in (0, {MAX_ZETA}], where the EdGB fits are valid, got {zeta_max}"
        )
    return replace(builtin.build_edgb(pade, printed_zeta2), coupling_range=(0, zeta_max))
