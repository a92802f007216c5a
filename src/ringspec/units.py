"""Constants (the solar mass is LAL's), and names for array types."""

from typing import Any

from numpy.typing import NDArray

SOLAR_MASS_S = 4.925490947641267e-06
SOLAR_MASS_KM = 1.4766250380501247
MAX_SPIN = 0.99  # where the Kerr table ends
TYPICAL_F_TM = 0.085  # f × t_M of a merger remnant's main mode: for default ranges only

Array = NDArray[Any]
Interval = tuple[float, float]
