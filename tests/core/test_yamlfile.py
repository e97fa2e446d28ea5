import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import InputError
from tcplab.core.yamlfile import Strict, read_yaml


class Flow(Strict):
    congestion_control: str
    count: int = 1


class Plan(Strict):
    name: str
    flows: tuple[Flow, ...] = ()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("yaml") / "plan.yaml"

    def read(text):
        path.write_bytes(text.encode())
        return read_yaml(path)

    return read


def test_the_schema_decides_what_a_value_means(read):
    plan = read("\ufeffName: no\r\nflows:\r\n- {Congestion-Control: 010, count: 010}\r\n").validate(Plan)
    assert plan == Plan(name="no", flows=[Flow(congestion_control="010", count=10)])


def test_own_keys_beat_merged_ones(read):
    plan = read("name: a\nflows:\n- &one {congestion_control: bbr, count: 2}\n- {count: 3, <<: *one}")
    assert plan.validate(Plan).flows[1] == Flow(congestion_control="bbr", count=3)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "the file is empty"),
        ("name: a\nflws: []", ":2: flws: unknown key; did you mean 'flows'"),
        ("name: a\n\nname: b", ":3: the key 'name' is already set on line 1"),
        ("name: a\nName: b", ":2: name: this key is given twice"),
        ("name: a\nflows:\n- count: 2", ":3: flows.0: the key 'congestion_control' is missing"),
        ("name: a\nflows:\n- congestion_control: x\n  count: many", ":4: flows.0.count: .*not 'many'"),
        ("- a", ":1: expected keys with values"),
        ("name: a\nflows:\n\t- x", ":3: .*indent with spaces"),
        ("name: !!python/object/apply:os.getcwd []", ":1: the tag .* is not allowed"),
        ("[a]: b", "a key must be plain text"),
        ("name: &self [*self]", "nested deeper"),
        pytest.param("- " * 2000, "nested deeper", id="nested without end"),
        pytest.param(LAUGHS, "expands to more than", id="aliases that multiply"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).validate(Plan)


@given(st.lists(st.sampled_from(["name", "flows", ": ", "\n", "- ", " ", "[", "]", "&a ", "*a", "<<", "\0"])))
def test_any_text_gives_a_plan_or_a_message(read, pieces):
    try:
        assert isinstance(read("".join(pieces)).validate(Plan).name, str)
    except InputError as error:
        assert "plan.yaml" in str(error)
