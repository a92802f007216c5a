"""Whether a stored spectrum is the one that an analysis would give, from its provenance."""

from ringspec.config import Analysis
from ringspec.io.files import hash_file
from ringspec.spectra.spectrum import Spectrum


def has_same_fits(spectrum: Spectrum, analysis: Analysis) -> bool:
    """Return whether the spectrum has the analysis's fit keys and, if it is on disk, its strain."""
    if spectrum.provenance.get("request") != analysis.fit_keys:
        return False
    return not analysis.has_strain or has_same_strain(spectrum, analysis)


def has_same_strain(spectrum: Spectrum, analysis: Analysis) -> bool:
    """Compare the files' hashes or, as strain can be saved in many formats, the samples' own."""
    paths = [analysis.resolve_path(file) for file in analysis.detectors.values()]
    file_hashes = spectrum.provenance["sha256"]
    if all(file_hashes.get(path.name) == hash_file(path) for path in paths):
        return True
    # These are slow to import, and equal files do not need them.
    from ringspec.strain.conditioning import hash_samples
    from ringspec.strain.loading import read_raw_strain

    recorded = spectrum.provenance.get("strain_sha256", {})
    on_disk = {name: hash_samples(x.samples) for name, x in read_raw_strain(analysis).items()}
    return bool(recorded) and recorded.items() <= on_disk.items()
