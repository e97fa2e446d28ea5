"""Files as format 1 stored them, which must keep opening. Datasets are in lab/, and trees in training/."""

from pathlib import Path

import numpy as np
import pytest

from tcplab.analysis.models import load_model
from tcplab.lessons import grade

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("kind", "first_shares"), [("committee", [0.50771355, 0.51199388]), ("boosted", [0.4189994, 0.68210919])]
)
def test_a_model_of_rows_answers_as_it_did(kind, first_shares):
    model = load_model(HERE / f"{kind}-model-1.npz")
    assert model.kind == kind
    assert model.predict_proba([[1, 0.2], [2, np.nan]])[:, 0] == pytest.approx(first_shares, abs=1e-5)


def test_a_model_of_packets_answers_as_it_did():
    pytest.importorskip("torch")
    (shares,) = load_model(HERE / "packets-model-1.npz").predict_proba(np.ones((1, 1, 64, 12), np.uint8))
    assert shares == pytest.approx([0.002163, 0.000736, 0.155014, 0.842088], abs=1e-4)


def test_a_mystery_key_still_grades(tmp_path):
    (tmp_path / "sheets").mkdir()
    (tmp_path / "sheets/s2.txt").write_text("1a: policer\n1b: 2.3\n1c: 50\n")
    (only,) = grade(HERE / "mystery-key-1.json", tmp_path / "sheets", tmp_path / "marks").grades
    assert (only.earned(), only.possible) == (5, 6)


def test_the_state_of_a_tree_across_sites_opens():
    pytest.importorskip("msgpack")
    from tcplab.analysis.sites.state import State

    state = State.load(HERE / "sites-state-1.json")
    assert {name: rows for name, (rows, _) in state.sites.items()} == {"lab-a": 993, "lab-b": 4}
    assert state.rows_binned == 997 and state.nodes
