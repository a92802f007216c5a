"""The record of how a spectrum was made. It omits directories, as spectra are shared."""

import json
from importlib.metadata import version
from typing import Any

from ringspec.event import Event
from ringspec.io.files import hash_file
from ringspec.models.pyring_engine import SamplerSettings
from ringspec.strain.conditioning import hash_samples


def build_provenance(event: Event, sampler: SamplerSettings | None) -> dict[str, Any]:
    """Return the settings, the checks' outcomes, each input's hash and source, and the versions.

    "settings" has the resolved values that the fits used, and "request" the keys as they were
    given. `sampler` is pyRing's, if that was the engine.
    """
    settings = event.settings
    file_names = [name for name in (*settings.detectors.values(), settings.remnant.samples) if name]
    files = [path for path in map(settings.analysis.resolve_path, file_names) if path.is_file()]
    source_paths = {path.name: path.with_name(f"{path.name}.source.json") for path in files}
    packages = ["ringspec", "numpy", "scipy", "lalsuite"]
    if sampler:
        packages += ["pyRingGW", "cpnest"]
    record = {
        "engine": "pyring" if sampler else "exact",
        "request": settings.analysis.fit_keys,
        "settings": settings.fit_settings,
        "checks": dict(event.checks),
        "sha256": {path.name: hash_file(path) for path in files},
        "strain_sha256": {name: hash_samples(raw.samples) for name, raw in event.raw.items()},
        "sources": {
            name: json.loads(x.read_text()) for name, x in source_paths.items() if x.is_file()
        },
        "versions": {package: version(package) for package in packages},
    }
    return record | {"sampler": vars(sampler)} if sampler else record
