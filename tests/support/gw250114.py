"""GW250114's published values and strain."""

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

GW250114_PEAK_GPS = 1420878141.2190118
GW250114_MASS = np.array([67.165, 68.065, 68.864])


@pytest.fixture(scope="module")
def time_series(raw_strain):
    return {
        name: TimeSeries(x.samples, t0=round(GW250114_PEAK_GPS + x.start), sample_rate=4096)
        for name, x in raw_strain.items()
    }
