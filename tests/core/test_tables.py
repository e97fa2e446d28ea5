import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import InputError
from tcplab.core.tables import read_table, write_csv

CLEAN = "name,mean_rtt\nAda,1.5\nZoë,-1200.25\n"
FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "lone CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": "name;mean_rtt\nAda;1,5\nZoë;-1200,25\n",
    "decimal commas and thousands": "name;mean_rtt\nAda;1,5\nZoë;-1.200,25\n",
    "quoted decimal commas": 'name,mean_rtt\nAda,"1,5"\nZoë,"-1\u202f200,25"\n',
    "quoted thousands": 'name,mean_rtt\nAda,1.5\nZoë,"-1,200.25"\n',
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header spelling": CLEAN.replace("name,mean_rtt", " NAME , Mean RTT "),
    "title": "Results; spring term\n\n" + CLEAN,
    "padded title": "Results,\n,\n" + CLEAN,
    "empty rows": "\nname,mean_rtt\n\nAda,1.5\n,\n  \nZoë,-1200.25\n\n\n",
    "comments": "# made by hand\nname,mean_rtt\nAda,1.5\n# checked\nZoë,-1200.25\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "name,mean_rtt\nAda,1.5,\nZoë,-1200.25,,\n",
    "spaces and quotes": 'name, mean_rtt\n "Ada", "1.5"\nZoë , -1200.25 \n',
    "typographic minus and combining accent": "name,mean_rtt\nAda,1.5\nZoe\u0308,\u22121200.25\n",
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, *arguments, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, *arguments, **options)

    return read


@pytest.mark.parametrize("required", [(), ("name", "mean_rtt")])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_one(read, form, required):
    table = read(FORMS[form], required)
    assert table.names == ["name", "mean_rtt"]
    assert table.text("name") == ["Ada", "Zoë"]
    assert table.numbers("mean_rtt").tolist() == [1.5, -1200.25]
    assert (table.looks_numeric("name"), table.looks_numeric("mean_rtt")) == (False, True)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1,2\n3,4\n", {"column_1": [1, 3], "column_2": [2, 4]}),
        ("Speeds\n\nrate\n1\n2\n", {"rate": [1, 2]}),
        ("rate\n1,5\n2\n2,25\n", {"rate": [1.5, 2, 2.25]}),
        ("# t,rate\n0,1\n1,2\n", {"t": [0, 1], "rate": [1, 2]}),
        (",a\n0,5\n1,6\n", {"column_1": [0, 1], "a": [5, 6]}),
        ("a;b\n1.234;0,5\n", {"a": [1234], "b": [0.5]}),
        ("a;b\n1,234;0,5\n", {"a": [1.234], "b": [0.5]}),
        ("a;b\n1.234;2\n", {"a": [1.234], "b": [2]}),
        ("a,b\nNA,1\n,#N/A\n2,nan\n", {"a": [np.nan, np.nan, 2], "b": [1, np.nan, np.nan]}),
    ],
)
def test_tables_of_numbers(read, text, columns):
    table = read(text)
    np.testing.assert_equal({name: table.numbers(name).tolist() for name in table.names}, columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "table.csv: the file is empty"),
        ("a,rate\n", ":1: there are no rows"),
        ("Title\na,rat\n1,2\n", ":2: no column is named 'rate' .*is it 'rat'"),
        ("a,rate,Rate\n1,2,3\n", ":1: the column 'rate' appears 2 times"),
        ("a,rate\n1,2\n\n3\n", ":4: 1 cell here, but the header on line 1 has 2"),
        ("a,rate\n1,2\n3,4,5\n", ":3: 3 cells here"),
        ('a,rate\n"x\ny",2\n3,fast\n', ":4: 'fast' in the column 'rate' is not a number"),
        ("a,rate\n1,2\n\n3,inf\n", ":4: 'inf' .* not a finite number"),
        ("a;rate\n1;1,234\n", ":2: '1,234' .* is ambiguous"),
        ("a;rate\n1;0.5\n1;0,5\n", ":3: '0,5' .* is ambiguous"),
        ('a,rate\n1,2\n1,"2\n3,4\n', ":3: a quotation mark opens here"),
        ("a,rate\n1,2\né,3\n".encode("latin-1"), ":3: not UTF-8"),
        ("a,rate\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        ("a,rate\n" + "1,2\n" * 300, "larger than the limit"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ("a", "rate"), max_bytes=1000).numbers("rate")


def test_a_roster_may_leave_out_last_cells_and_use_other_names(read):
    table = read('StudentID,Name,Note\n7,"Doe, Jane"\n', ("name",), pad_short_rows=True)
    assert table.text(table.find("number", "student id")) == ["7"]
    assert (table.text("name"), table.text("note"), table.find("email")) == (["Doe, Jane"], [""], None)


def test_a_header_alone_is_an_empty_table_if_allowed(read):
    table = read("a,label\n", ("label",), allow_empty=True)
    assert (len(table), table.text("label"), table.numbers("a").size, table.looks_numeric("a")) == (
        0,
        [],
        0,
        False,
    )


def test_a_single_column_keeps_its_commas(read):
    assert read("name\nDoe, Jane\nLi, Wei\n", ("name",)).text("name") == ["Doe, Jane", "Li, Wei"]


@given(
    st.lists(st.tuples(st.text('ab ,;"\n=-é', max_size=6), st.floats(allow_infinity=False)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back_with_its_lines(read, rows, separator, quoting):
    buffer, lines = io.StringIO(), []
    writer = csv.writer(buffer, delimiter=separator, quoting=quoting)
    writer.writerow(["text", "number"])
    for row in rows:
        lines.append(buffer.getvalue().count("\n") + 1)
        writer.writerow(row)
    table = read(buffer.getvalue(), ("text", "number"))
    assert table.text("text") == [text.strip() for text, _ in rows]
    np.testing.assert_equal(table.numbers("number"), [number for _, number in rows])
    assert table.lines.tolist() == lines


@given(st.text('a1,;."\n\t# -', max_size=30), st.sampled_from([(), ("a",)]))
def test_any_text_gives_a_table_or_a_message(read, text, required):
    try:
        table = read(text, required)
        assert all(len(table.numbers(name)) == len(table) > 0 for name in table.names)
    except InputError as error:
        assert "table.csv" in str(error)


def test_formulae_are_defused_and_read_back(tmp_path):
    names = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "Zoë", "-1.5"]
    path = tmp_path / "out.csv"
    write_csv(path, ["name", "=x"], zip(names, [-1.5, None, np.nan, 1, 2, 3], strict=True))
    expected = "\ufeffname,'=x\n'=1+1,-1.5\n'+cmd|x,\n'-2+3,\n'@SUM(A1),1\nZoë,2\n-1.5,3\n"
    assert path.read_text(encoding="utf-8") == expected
    assert read_table(path).text("name") == names


def test_a_plain_file_has_no_byte_order_mark(tmp_path):
    write_csv(tmp_path / "out.csv", ["a"], [["x\r=1"]])
    assert (tmp_path / "out.csv").read_bytes() == b'a\n"x\n=1"\n'
