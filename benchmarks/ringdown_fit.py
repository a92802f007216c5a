"""One fit by `ringdown`, which lives in its own environment: INPUT.npz RESULT.nc STEPS.

Prints the CPU seconds from conditioned strain to posterior.
"""

import sys
import time

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)

import ringdown  # noqa: E402  (after the precision is set)


class AlignedFit(ringdown.Fit):
    """A fit from the first sample after the start time, where `ringdown` takes the nearest."""

    @property
    def start_indices(self) -> dict[str, int]:
        return dict.fromkeys(self.ifos, 1)


inputs, steps = np.load(sys.argv[1]), int(sys.argv[3])
started = time.process_time()
if "masses" in inputs:
    min_mass, max_mass = inputs["masses"].tolist()
    model = {"modes": [(1, -2, 2, 2, 0), (1, -2, 2, 2, 1)], "m_min": min_mass, "m_max": max_mass}
    for name in {"df", "dg"} & set(inputs):  # the overtone's deviations
        low, high = inputs[name].tolist()
        model |= {f"{name}_min": [None, low], f"{name}_max": [None, high]}
else:
    (f_min, f_max), (tau_min, tau_max) = inputs["f_hz"].tolist(), inputs["tau_ms"].tolist()
    model = {"modes": 1, "f_min": f_min, "f_max": f_max, "single_polarization": True}
    model |= {"g_min": 1e3 / tau_max, "g_max": 1e3 / tau_min}
fit, names = AlignedFit(a_scale_max=1e-20, **model), ["H1", "L1"][: len(inputs["times"])]
for k, name in enumerate(names):
    lags, step = inputs["autocovariance"][k], 1 / float(inputs["rate"])
    times = np.append(inputs["times"][k, 0] - step, inputs["times"][k])  # it must span t0
    fit.add_data(
        ringdown.Data(np.append(0, inputs["strain"][k]), index=times, ifo=name),
        acf=ringdown.AutoCovariance(lags, delta_t=step, ifo=name),
    )
fit.set_target(
    t0=dict.fromkeys(names, 0.0),
    antenna_patterns={x: (r.real, r.imag) for x, r in zip(names, inputs["response"].tolist())},
    duration=inputs["strain"].shape[1] / float(inputs["rate"]),
)
extras = {"predictive": "amplitudes" in inputs, "store_h_det_mode": False, "progress_bar": False}
fit.run(num_warmup=steps, num_samples=steps, num_chains=1, prng=1, **extras)
print(time.process_time() - started)
fit.result.to_netcdf(sys.argv[2], groups=["posterior"])  # the other groups hold strain
