"""Theories from CSV and Python files."""

import pytest

import ringspec as rs
from ringspec import kerr
from ringspec.errors import InputError
from ringspec.theories.builtin import load_theory, read_theory_table
from ringspec.theories.theory import Theory


def test_table_of_twice_kerr_frequency_raises(tmp_path):
    rows = [
        f"{spin},{2 * x.real},{2 * x.imag},1,0.1"
        for spin in (0, 0.7)
        for x in [kerr.compute_omega(spin)]
    ]
    (tmp_path / "t.csv").write_text("\n".join(["spin,re,im,power,coupling_max", *rows]))
    with pytest.raises(rs.InputError, match="2Mω"):
        rs.infer("gw250114", tmp_path / "t.csv")


def test_table_accepts_unicode_minus_signs(tmp_path):
    rows = "spin,re,im,power,coupling_max\n0.0,−0.050,0.010,2,1\n0.8,−0.090,0.018,2,1\n"
    (tmp_path / "t.csv").write_text(rows, "utf-8")
    shift = load_theory(tmp_path / "t.csv").omega(1, 0.4) - kerr.compute_omega(0.4)
    assert shift == pytest.approx(-0.07 + 0.014j)


def test_table_supports_branches_and_signed_coupling(tmp_path):
    rows = [
        f"{r['branch'].title()},{r['spin']},{r['re']},{r['im']},1,-0.2,0.2,4"
        for r in read_theory_table("higher_derivative_220")
        if r["theory"] == "cubic_even"
    ]
    (tmp_path / "t.csv").write_text(
        "branch,spin,re,im,power,coupling_min,coupling_max,length_power\n" + "\n".join(rows)
    )
    actual, shipped = load_theory(tmp_path / "t.csv"), load_theory("cubic")
    for name in ("plus", "minus"):
        assert actual.branch(name).omega(-0.1, 0.63) == shipped.branch(name).omega(-0.1, 0.63)


def test_csv_and_python_files_give_same_theory(tmp_path):
    rows = "".join(f"{spin};{-0.01 * spin:.4f};0.002;;\n" for spin in (0.9, 0.3, 0.6)).replace(
        ".", ","
    )
    (tmp_path / "t.csv").write_text(
        "My theory\n\nSpin;Re;Im;Power;Coupling max\n0;0;0,002;2;0,5\n" + rows
    )
    (tmp_path / "t.py").write_text(
        "from ringspec.theories.theory import Theory\n"
        "mine = Theory('t', lambda c, spin, mode: c**2 * (0.002j - 0.01 * spin), (0, 0.5), 0.9)\n"
    )
    table, function = (load_theory(tmp_path / name) for name in ("t.csv", "t.py"))
    assert table.omega(0.4, 0.77) == pytest.approx(function.omega(0.4, 0.77))
    assert (table.coupling_range, table.max_spin) == (function.coupling_range, function.max_spin)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("spin,re,im,power,coupling_max\n0.5,1,1,2,1\n0.9,2,1,2,1", "a row at spin 0"),
        ("spin,re,im,power,coupling_max\n0,1,1,2,1\n#DIV/0!,1,1,2,1", "t.csv: line 3: spin is"),
        ("spin,re,im\n0,1,1\n1,1,1", "needs a column 'power'"),
        ("spin,re,im,power,coupling_max\n0,1,1,1,2\n1,1,1,1,1", "same in every row"),
        ("spin,re,im,power,coupling_max\n0,1,1,2,1\n0,2,1,2,1", "its own spin"),
        ("spin,re,im,power,coupling_max,max_spn\n0,1,1,2,1,1", "did you mean 'max_spin'"),
        ("spin,re,im,power,coupling_max\n0,1,1,2,1\n1,x,1,2,1", "line 3: re is 'x'"),
    ],
)
def test_invalid_table_raises(tmp_path, text, expected_message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=expected_message):
        load_theory(tmp_path / "t.csv")


@pytest.mark.parametrize("sign", [1, -1])
def test_table_of_unshifted_frequencies_raises(tmp_path, sign):
    omegas = {spin: complex(kerr.compute_omega(spin)) for spin in (0, 0.4, 0.8)}
    rows = [f"{spin},{1.02 * x.real},{sign * x.imag},1,1" for spin, x in omegas.items()]
    (tmp_path / "t.csv").write_text("\n".join(["spin,re,im,power,coupling_max", *rows]))
    with pytest.raises(InputError, match="must be the change in Mω"):
        load_theory(tmp_path / "t.csv")


def test_fractional_power_supports_negative_couplings(tmp_path):
    rows = "spin,re,im,power,coupling_min,coupling_max\n0,0.04,0,1.5,-1,1\n0.8,0.04,0,1.5,-1,1"
    (tmp_path / "t.csv").write_text(rows)
    shift = load_theory(tmp_path / "t.csv").omega(-0.25, 0.4) - kerr.compute_omega(0.4)
    assert shift == pytest.approx(-0.005)
    with pytest.raises(InputError, match="every negative coupling"):
        Theory("t", lambda coupling, spin, mode: 0.04 * coupling**1.5, (-1, 1))


def test_table_sums_several_powers(tmp_path):
    rows = [
        f"{mode},{power},{spin},{value * (1 + spin)},0,0.5"
        for mode, power, value in ((220, 1, 0.01), (220, 2, 0.03), (221, 2, 0.05))
        for spin in (0, 0.5, 0.9)
    ]
    path = tmp_path / "series.csv"
    path.write_text("\n".join(["mode,power,spin,re,im,coupling_max", *rows]))
    theory = rs.load_theory(path)
    for mode, expected in (("220", 0.01 * 0.4 + 0.03 * 0.4**2), ("221", 0.05 * 0.4**2)):
        shift = theory.omega(0.4, 0.3, mode) - rs.kerr.compute_omega(0.3, mode)
        assert shift == pytest.approx(1.3 * expected)
