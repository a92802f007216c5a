"""P–P tests of each shipped theory, for one event and for five, on Gaussian spectra."""

from joblib import Parallel, delayed
from scipy.stats import kstest

from ringspec.testing.gaussian_spectra import simulate_coupling_rank
from ringspec.theories.builtin import BUILTIN_THEORIES, load_theory

TRIAL_COUNT = 100


def main() -> None:
    """Print the Kolmogorov–Smirnov p-value of each theory's ranks."""
    simulate = delayed(simulate_coupling_rank)
    for name in BUILTIN_THEORIES:
        event_counts = (1, 5) if load_theory(name).length_power else (1,)
        for event_count in event_counts:
            ranks = Parallel(-1)(simulate(name, event_count, seed) for seed in range(TRIAL_COUNT))
            p_value = kstest(ranks, "uniform").pvalue
            print(f"{name}, {event_count} event(s): KS p = {p_value:.2f}", flush=True)


if __name__ == "__main__":
    main()
