from tcplab.collectors.features import column_names
from tcplab.core import Cause
from tcplab.labeling import load_dataset
from tcplab.scenarios import load_sweeps


def test_the_shipped_dataset_is_that_of_the_shipped_campaign():
    rows = load_dataset("reference")
    planned = {sweep.name: sweep.runs for sweep in load_sweeps("reference")}
    assert rows.attrs["scenarios"].keys() == planned.keys()
    assert rows["run"].nunique() >= 0.99 * sum(planned.values())
    assert set(column_names()) <= set(rows)
    labels = rows[rows["view"] == "sender"]["label"].dropna()
    assert len(labels) >= 10_000
    assert set(labels) == set(Cause) - {Cause.UNKNOWN}
