import numpy as np
import pandas as pd

from tcplab.core import SCORES
from tcplab.workflows.bench.sites import on_dataset


def test_a_dataset_is_dealt_out_at_random_and_by_scenario(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((90, 5)), columns=SCORES)
    rows["scenario"] = rows["label"] = pd.cut(rows["rtt"], 3, labels=["ub", "rw", "cw"]).astype(str)
    rows.assign(run=range(90)).to_parquet(tmp_path / "dataset.parquet")
    at_random, by_scenario = (each for each in on_dataset(str(tmp_path)) if each.peer == "all tables")
    assert at_random.case.endswith("16 sites at random") and by_scenario.case.endswith("3 sites by scenario")
    assert at_random.met and by_scenario.met


def test_a_missing_dataset_is_skipped_with_the_reason(tmp_path):
    [skipped] = on_dataset(str(tmp_path))
    assert "skipped" in skipped.case and "no such dataset" in skipped.case
