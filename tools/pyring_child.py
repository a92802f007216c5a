"""Run pyRing on ./config.ini, under whichever version this interpreter has: [sample].

Leaves each detector's conditioned strain and autocovariance in ./conditioned.npz.
"""

import sys

import numpy as np
from pyRing import pyRing

sample = sys.argv[1:] == ["sample"]
prepare = pyRing.LIGOVirgoModel.__init__


def prepare_and_save(model: pyRing.LIGOVirgoModel, **keys: object) -> None:
    prepare(model, **keys)
    arrays = {
        f"{name}_{key}": getattr(detector, key)
        for name, detector in model.detectors.items()
        for key in ("time", "time_series", "acf")
    }
    np.savez("conditioned.npz", **arrays)
    if not sample:
        raise SystemExit


pyRing.LIGOVirgoModel.__init__ = prepare_and_save
sys.argv = ["pyRing", "--config-file", "config.ini"]
pyRing.main()
