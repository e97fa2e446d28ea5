import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import InputError
from tcplab.lessons.mystery.roster import Student, read_roster


def roster(tmp_path, text):
    path = tmp_path / "class.csv"
    path.write_bytes(text.encode())
    students, problems = read_roster(path)
    return [(student.name, student.id) for student in students], [str(problem) for problem in problems]


@pytest.mark.parametrize(
    "text",
    [
        "name,id\nZoë One,007\nStudent Two,008\n",
        "\ufeffNetworks, autumn\r\n\r\nStudent ID;Full Name\r\n007; Zoe\u0308  One\r\n;\r\n008;Student Two",
        "First name\tSurname\tID number\tEmail address\nZoë\tOne\t007\ta@example.org\nStudent\tTwo\t008\n",
        "Students\nname,id\nZoë One,007\nStudent Two,008\n",
        "Students,,\n,,\nName,ID,Role\nZoë One,007,Student\nStudent Two,008,Student\n",
        "Networks, students\nName,ID\nZoë One,007\nStudent Two,008\n",
        'ID,Name,"Tutor, first term"\n007,Zoë One,x\n008,Student Two,y\n',
        "ID;Name;Tutor: last, first\n007;Zoë One;x\n008;Student Two;y\n",
        "Name,Surname,Username\nZoë,One,007\nStudent,Two,008\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    assert roster(tmp_path, text) == ([("Zoë One", "007"), ("Student Two", "008")], [])


@pytest.mark.parametrize(
    "text",
    [
        "One, Zoë\n\nTwo\n",
        "# group A\n1. One, Zoë\n2. Two",
        'Name\n"One, Zoë"\nTwo\n',
        "Name\nOne, Zoë\nTwo\n",
        "Students\nName\nOne, Zoë\nTwo\n",
        'Name,ID\n"One, Zoë",-\nTwo,-\n',
    ],
)
def test_one_name_on_each_line_is_enough(tmp_path, text):
    assert roster(tmp_path, text) == ([("One, Zoë", ""), ("Two", "")], [])


def test_bad_rows_are_named_and_the_rest_kept(tmp_path):
    students, problems = roster(tmp_path, "name,id,group\nA,1,x\n,,y\nB,1,x\nA,2,x\n")
    assert students == [("A", "1"), ("A", "2")]
    assert "class.csv:3: this row has no name" in problems[0]
    assert "class.csv:4: '1' is on line 2 too" in problems[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no student"),
        ("name\n", "names no student"),
        ("A;17\nB;18\n", "no header"),
        ("".join(f"s{number}\n" for number in range(2001)), "limit of 2,000"),
    ],
    ids=["empty", "header", "columns", "many"],
)
def test_an_unusable_roster_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        roster(tmp_path, text)


@given(st.text() | st.sampled_from(["../../x", "CON", "a/b", "C:\\x"]), st.text())
def test_a_folder_name_is_safe_everywhere(name, id):
    folder = Student(name=name, id=id).folder
    assert not set(folder) & set('/\\:.*?"<>| \0')
    assert folder != "con"
    assert len(folder.encode()) < 250
