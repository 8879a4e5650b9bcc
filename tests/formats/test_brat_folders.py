import pytest
from format_samples import FACT, STANDOFF, TEXT, facts, mentions

from eppac import EppacError
from eppac.reading import read


@pytest.fixture
def brat(write):
    def brat(standoff, text=TEXT):
        write("docs/a.txt", text)
        write("docs/a.ann", standoff)
        return read("docs")

    return brat


@pytest.mark.parametrize(
    "standoff",
    [STANDOFF, "\ufeff" + STANDOFF.replace("\n", "\r\n"), STANDOFF.replace("Arg1:T1 Arg2:T2", "Arg2:T2 Arg1:T1")],
)
def test_a_folder_or_one_file(brat, standoff):
    assert facts(brat(standoff)) == facts(read("docs/a.ann")) == FACT


@pytest.mark.parametrize("span", ["0 10\tMira  Olsk", "0 4;6 10\tMira Olsk"])
def test_line_ends_are_kept(brat, span):
    [record] = brat(f"T1\tperson {span}\nT2\torg 18 24\tTolvex\n", "Mira\r\nOlsk joined Tolvex.")
    assert mentions(record) == ["Mira\r\nOlsk", "Tolvex"]


def test_line_ends_that_changed_after_annotation_are_named(brat):
    with pytest.raises(EppacError, match=r"a\.ann: line 2: .*CRLF"):
        brat(STANDOFF, "Mira Olsk\r\njoined Tolvex .")


def test_what_a_record_cannot_hold_is_reported(brat, write, log):
    write("docs/unread.txt", TEXT)
    more = "T3\thire 10 16\tjoined\nE1\thire:T3 Who:T1\nR2\tby Arg1:E1 Arg2:T2\nA1\tSure E1\n"
    more += "T4\tx 0 4;17 23\tMira Tolvex\n"
    [record] = brat(STANDOFF + more)
    assert facts([record]) == [*FACT, ("joined", "by", "Tolvex")]
    assert mentions(record)[3] == "Mira Olsk joined Tolvex"
    for words in ("event's arguments", "an attribute", "discontinuous", "unread.txt"):
        assert words in log.text


def test_an_equivalence_holds_both_ways(brat):
    assert facts(brat(STANDOFF + "*\talias T1 T2\n"))[1:] == [
        ("Mira Olsk", "alias", "Tolvex"),
        ("Tolvex", "alias", "Mira Olsk"),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("R2\tx Arg1:T1 Arg2:T9", "'T9'"),
        ("T3\tx 17 22\tTolvex", "'Tolve'"),
        ("Mira", "not a brat annotation"),
        ("*\tx " + " ".join(f"T{n}" for n in range(501)), "the limit"),
    ],
)
def test_a_bad_line_is_named(brat, line, message):
    with pytest.raises(EppacError, match=rf"a\.ann: line 4.*{message}"):
        brat(STANDOFF + line)


def test_a_missing_text_is_named(write):
    with pytest.raises(EppacError, match=r"cannot read a\.txt"):
        read(write("a.ann", STANDOFF))
