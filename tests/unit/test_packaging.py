"""Consistency of pyproject.toml, requirements.lock and environment.yml."""

import re
import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ringspec.io.files import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = PROJECT["dependencies"] + [
    r for extra in PROJECT["optional-dependencies"].values() for r in extra
]


def test_conda_environment_matches_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert set(conda + pip["pip"]) - {"python=3.11", "pip", "c-compiler", "-e ."} == set(REQUIRED)


def test_lock_file_satisfies_requirements():
    locked = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.M))
    for requirement in map(Requirement, REQUIRED):
        assert locked[canonicalize_name(requirement.name)] in requirement.specifier
