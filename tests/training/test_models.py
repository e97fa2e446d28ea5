import json
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from tcplab.analysis.models import (
    Leaf,
    Model,
    Split,
    TreeEnsemble,
    feature_matrix,
    load_model,
    save_model,
    storage,
)
from tcplab.core import InputError

FIRST_FORMAT = Path(__file__).with_name("model-format-1.npz")
ROOT = Split(0, 1.0, Leaf([3.0, 1.0]), Split(1, 0.5, Leaf([0.0, 2.0]), Leaf([5.0, 0.0]), missing_left=True))
SMALL = TreeEnsemble.from_tree(
    ROOT,
    ["queue", "rtt"],
    ["ub", "cw"],
    categories={"queue": ["fifo", "codel", "red"]},
    metadata={"seed": 3},
    extras={"ranges": np.array([[0.0, 2.0]])},
)


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=6), RandomForestClassifier(5), ExtraTreesClassifier(5)]
)
def test_a_stored_model_answers_as_scikit_learn_does(estimator, tmp_path):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(5000, 3))
    labels = np.array(["ub", "sb", "rw"])[(matrix[:, :2] + random.normal(size=(5000, 2)) > 0).sum(axis=1)]
    matrix[random.random(matrix.shape) < 0.1] = np.nan
    estimator.set_params(random_state=0).fit(matrix[:400], labels[:400])
    save_model(TreeEnsemble.from_sklearn(estimator, ["a", "b", "c"]), tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    # Values on and just beside the thresholds are where single and double precision disagree.
    edges = model.threshold[np.isfinite(model.threshold)]
    edges = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    matrix = np.vstack([matrix, np.tile(edges[:, None], 3)])
    np.testing.assert_allclose(model.predict_proba(matrix), estimator.predict_proba(matrix), atol=1e-12)
    assert (model.leaves(matrix) - model.roots == estimator.apply(matrix).reshape(len(matrix), -1)).all()
    assert model.weights[model.left[model.feature < 0]].sum() == pytest.approx(400 * len(model.roots))


def test_the_first_format_still_opens_with_categories_and_extras():
    model = load_model(FIRST_FORMAT)
    columns = {"queue": ["codel", "fifo", "red", "new"], "rtt": [9, 9, 0.5, np.nan]}
    assert model.predict_proba(feature_matrix(model, columns)).tolist() == [
        [0.75, 0.25],
        [1, 0],
        [0, 1],
        [0, 1],
    ]
    assert (model.tree(), model.metadata, model.extras["ranges"].tolist()) == (ROOT, {"seed": 3}, [[0, 2]])


def test_data_that_does_not_fit_the_model_is_refused():
    with pytest.raises(InputError, match="lacks: rtt"):
        feature_matrix(SMALL, {"queue": ["red"]})
    with pytest.raises(ValueError, match="rows of 2 features"):
        SMALL.predict(np.zeros((4, 1)))
    assert SMALL.predict_proba(np.zeros((0, 2))).shape == (0, 2)


def test_loading_imports_nothing_heavy():
    script = (
        "import sys; from tcplab.analysis.models import load_model; load_model(sys.argv[1]);"
        "print({'sklearn', 'pandas', 'matplotlib', 'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, FIRST_FORMAT], text=True).strip() == "set()"


@dataclass(frozen=True, kw_only=True, eq=False)
class Constant(Model):
    kind = "constant"
    shares: np.ndarray
    sharpness: int

    def predict_proba(self, matrix):
        return np.tile(self.shares**self.sharpness, (len(matrix), 1))


def test_another_kind_takes_one_line(tmp_path, monkeypatch):
    path = tmp_path / "constant.npz"
    save_model(Constant(features=("rtt",), classes=("ub", "sb"), shares=np.array([0, 1]), sharpness=2), path)
    with pytest.raises(InputError, match="no model of the kind 'constant'"):
        load_model(path)
    monkeypatch.setitem(storage.KINDS, "constant", (__name__, "Constant"))
    assert load_model(path).predict([[1.0]]).tolist() == ["sb"]


def description(**changes):
    content = json.loads(np.load(FIRST_FORMAT)["description"].tobytes()) | changes
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"description": None}, "not a tcplab model"),
        ({"description": description(format_version=2)}, "upgrade tcplab"),
        ({"description": description(fields={})}, "a part is missing"),
        ({"left": None}, "a part is missing"),
        ({"left": np.array([0, 0, 1, 1, 2])}, "points outside"),
        ({"right": np.array([9, 0, 2, 0, 0])}, "points outside"),
        ({"feature": np.array([2, -1, 1, -1, -1])}, "points outside"),
        ({"roots": np.array([5])}, "no root"),
        ({"threshold": np.zeros(4)}, "differ in size"),
        ({"weights": np.zeros((3, 2))}, "class weights"),
        ({"weights": np.array([{}], dtype=object)}, "damaged"),
    ],
)
def test_an_unsound_model_is_refused(tmp_path, changes, message):
    arrays = dict(np.load(FIRST_FORMAT)) | changes
    np.savez(tmp_path / "bad.npz", **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(InputError, match=f"bad.npz: .*{message}"):
        load_model(tmp_path / "bad.npz")


@given(st.integers(0, FIRST_FORMAT.stat().st_size - 1), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(tmp_path_factory, place, flip, cut):
    content = bytearray(FIRST_FORMAT.read_bytes())
    content[place] ^= flip
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(content[:place] if cut else content)
    try:
        assert load_model(path).tree() == ROOT
    except InputError as error:
        assert "damaged.npz" in str(error)


def test_a_model_too_large_to_unpack_is_refused(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="more than the limit"):
        load_model(FIRST_FORMAT)


def test_a_failed_save_keeps_the_old_model(tmp_path):
    save_model(SMALL, tmp_path / "model.npz")
    with pytest.raises(ValueError, match="pickle"):
        save_model(replace(SMALL, extras={"code": np.array([print])}), tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").tree() == ROOT
