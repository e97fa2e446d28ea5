import pytest

from tcplab.core import InputError
from tcplab.core.files import read_json, read_text, replacing, stamp, write_json


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_stamped_json_comes_back(tmp_path):
    path = tmp_path / "new folder" / "run.json"
    write_json(path, stamp("run", 1) | {"name": "Zoë"})
    assert read_json(path, "run", 2)["name"] == "Zoë"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "tcplab run", "format_version": 3}', "version 3.*up to 2; upgrade"),
        ('{"format": "tcplab run"}', "no format version"),
        ('{"format": "tcplab model", "format_version": 1}', "not a tcplab run"),
        ("[]", "not a tcplab run"),
        ('{\n"format": ', "run.json:2: this run is damaged"),
        pytest.param("[" * 100_000, "damaged", id="nested without end"),
    ],
)
def test_other_json_is_refused(tmp_path, content, message):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_json(tmp_path / "run.json", "run", 2)


def test_text_loses_its_byte_order_mark_and_has_a_limit(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"\xef\xbb\xbfab")
    assert read_text(path, 5) == "ab"
    with pytest.raises(InputError, match="limit of 4 bytes"):
        read_text(path, 4)


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read_text(tmp_path / "absent", 10)
    (tmp_path / "latin").write_bytes(b"a\nb\n\xe9")
    with pytest.raises(InputError, match="latin:3: not UTF-8"):
        read_text(tmp_path / "latin", 10)
