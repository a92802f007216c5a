"""The bias of fits that ignore the merger, against their start time.

Each model is fitted to noise-free mergers. Twice the drop in ln L from its peak to the true f and τ
is the square of the bias in standard deviations, which grows in proportion to the SNR. The result
is the SNR at which the median merger's bias is one standard deviation.

It writes data/validation/start_time_bias.json, in about two minutes.
"""

from functools import partial

import numpy as np
from binaries import FAMILIES, draw_merger
from joblib import Parallel, delayed

import ringspec as rs
from ringspec import kerr
from ringspec.config.settings import LOUD_LOG10_AMPLITUDE
from ringspec.io.files import write_json
from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.likelihood.observation import Observation
from ringspec.models import adaptive_grid
from ringspec.spectra.fit import EXACT_DEPTH
from ringspec.spectra.start_time_bias import TABLE_PATH

TOLERANCE = 0.1  # in ln L, for the grid
SEED = 3003
MERGER_COUNT = 200
START_TIMES = (0, 2, 4, 6, 8, 10, 12, 14, 17, 20, 25, 30, 40)
MODELS = (("220",), ("220", "221"), ("220", "221", "222"))  # by the number of overtones
REFERENCE_SNR = 100  # from the start time; the posterior is then nearly Gaussian


def compute_log_likelihood(
    observed: Observation, modes: tuple[str, ...], f_hz: np.ndarray, tau_ms: np.ndarray
) -> np.ndarray:
    """Return ln L of the 220's f and τ, when all `modes` share one scale of amplitude.

    That prior integrates out exactly. It favours no mode, so the bias is that of the waveform.
    """
    dimension = len(modes) * observed.dimension
    prior = AmplitudePrior(LOUD_LOG10_AMPLITUDE, dimension, step=min(0.5, dimension**-0.5))
    return prior.log_marginal(*observed.overlaps(*kerr.compute_tied_modes(f_hz, tau_ms, modes)))


def compute_biases(index: int) -> np.ndarray:
    """Return one merger's bias per unit of SNR, with the shape (models, start times)."""
    signal = draw_merger(np.random.default_rng([SEED, index]), FAMILIES[index % len(FAMILIES)])
    event = rs.inject(signal, {"H1": "O4", "L1": "O4"}, snr=REFERENCE_SNR)
    settings = event.settings
    true_f_hz, true_tau_ms = np.reshape(signal.frequencies, (2, 1))
    biases = np.empty((len(MODELS), len(START_TIMES)))
    for column, t0 in enumerate(START_TIMES):
        observed = event.at(t0)
        scale = REFERENCE_SNR / observed.norm(observed.samples)
        observed = observed.replace_data(scale * observed.samples)
        for row, modes in enumerate(MODELS):
            log_likelihood = partial(compute_log_likelihood, observed, modes)
            grid_function = adaptive_grid.broadcast_to_grid(log_likelihood)
            grid = adaptive_grid.refine_grid(
                grid_function, settings.box, TOLERANCE, EXACT_DEPTH + 2
            )
            surface = grid.to_likelihood()
            _, _, relative_likelihood = surface.fine_grid
            log_peak = surface.log_likelihood.max() + np.log(relative_likelihood.max())
            drop = log_peak - log_likelihood(true_f_hz, true_tau_ms).item()
            biases[row, column] = np.sqrt(2 * max(drop, 0)) / REFERENCE_SNR
    return biases


def main() -> None:
    """Run the campaign, and store and print its result."""
    jobs = (delayed(compute_biases)(index) for index in range(MERGER_COUNT))
    biases = np.array(Parallel(-1)(jobs))
    snrs = np.round(1 / np.median(biases, axis=0), 1)
    write_json(TABLE_PATH, {"start_times": START_TIMES, "snr_at_one_sigma": snrs.tolist()})
    print(START_TIMES, snrs, sep="\n")


if __name__ == "__main__":
    main()
