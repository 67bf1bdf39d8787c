"""Corpora as people have them. Each form must give what the clean file gives."""

import csv
import gzip
import io
import json
import random
from pathlib import Path

import pytest
from support import peak_megabytes, write

from unearned import Data, UnearnedError, read_corpus, run
from unearned.bench.artifacts import corpus, json_records, lines
from unearned.bench.artifacts.data import Memo, remarks

ROWS = [
    (" pad\u200bded ", "padded"),
    ("\ufeffstarts with a mark", 'has "quotes", commas; and\ttabs'),
    ("two\r\nlines\n", "line\u2028separator\x85"),
    ("\u200b", "nul\0"),
]


def table(rows=ROWS, header=("text", "clean"), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows([header, *rows])
    return stream.getvalue()


def objects(rows=ROWS):
    return [{"text": text, "clean": clean} for text, clean in rows]


def json_lines(rows=ROWS, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in objects(rows))


def read(name, content, data=None):
    data = data or Data({"c": {name: write(name, content)}}, Memo())
    return [
        (item.text, item.expected)
        for item in read_corpus(data, "c", expected="clean", optional=True)
    ]


FORMS = {
    "plain.csv": table(),
    "semicolons.csv": table(delimiter=";"),
    "excel_hint.csv": "sep=;\r\n" + table(delimiter=";"),
    "tabs.tsv": table(delimiter="\t"),
    "unicode_text.txt": table(delimiter="\t"),
    "all_quoted.CSV": table(quoting=csv.QUOTE_ALL),
    "header_case.csv": table(header=(" Text ", "CLEAN")),
    "titles.csv": "Export of text, 2024\r\n,\r\n\r\n" + table(),
    "blank_rows.csv": table([ROWS[0], (), ("", ""), *ROWS[1:], ()]),
    "trailing_commas.csv": table([(*row, "") for row in ROWS]),
    "concatenated.csv": table(ROWS[:2]) + "\ufeff" + table(ROWS[2:], ("Text", " clean")),
    "title_like_a_header.csv": "Text\r\nColumns: text, clean\r\n" + table(),
    "plain.jsonl": json_lines(),
    "crlf_blank.jsonl": json_lines(end="\r\n\r\n"),
    "really_lines.json": json_lines(),
    "array.json": json.dumps(objects()),
    "indented.json": json.dumps(objects(), indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "data": objects()}, indent=1),
    "no_extension": json_lines(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_in_every_encoding(name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        content = FORMS[name].encode(encoding)
        assert read(name, content) == read(f"{name}.gz", gzip.compress(content)) == ROWS


def test_tsv_without_quoting_keeps_its_quotes():
    assert read("a.tsv", 'text\tclean\n"Hi" she said\t"a"\n') == [('"Hi" she said', '"a"')]


@pytest.mark.parametrize(("name", "make"), [("a.csv", table), ("a.jsonl", json_lines)])
def test_a_field_of_many_megabytes(name, make):
    rows = [("x\u200b\n" * 4_000_000, "y"), ("after", "z")]
    assert read(name, make(rows)) == rows


def test_nothing_is_dropped_in_silence():
    data = Data({"c": {"a.csv": write("a.csv", "Title\ntext,clean\n\n,orphan\na,b\n")}}, Memo())
    assert read("", "", data) == [("a", "b")]
    assert remarks(data)[0] == (
        "lines above the header left out: 1",
        "blank rows left out: 1",
        "rows with no text left out: 1",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            b"text\nfine\ncaf\xe9\n",
            "line 3: these bytes are not valid UTF-8. Save the file",
        ),
        ("a.jsonl", b'"a"\n"\xff"\n', "line 2: these bytes"),
        (
            "a.csv",
            "text\na\n".encode("utf-16") + b"\x00\xd8a\x00",
            "line 3: these bytes are not valid UTF-16",
        ),
        ("a.csv", "text,Text\na,b\n", "line 1: the column 'text' is ambiguous.*Rename"),
        (
            "a.jsonl",
            '{"text": "a"}\n{"text": "a", "text": "b"}',
            "line 2: the column 'text' is ambiguous",
        ),
        ("a.csv", "body,label\na,b\n", "no column is named 'text' .found body, label"),
        ("a.jsonl", '{"text": "a"}\n\n{"body": "b"}\n', "line 3: no column is named 'text'"),
        ("a.csv", "text,clean\na,b\na,b,c\n", "line 3: 3 fields where the header has 2"),
        ("a.csv", "text,clean\na,b\ncut", "line 3: 1 fields"),
        ("a.csv", 'text,clean\na,b\n"open,b\nc,d\n', "line 3: broken quoting"),
        ("a.jsonl", '{"text": "a"}\n{"text": oops}\n', "line 2: not valid JSON"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": 5}', "line 1: expected text, found int"),
        ("a.json", "[[1]]", "a row must be an object"),
        ("a.parquet", b"PAR1\x15\x04", "a Parquet file. Export it to CSV or JSONL"),
        ("a.csv", b"PK\x03\x04", "a zip archive or a workbook"),
        ("a.csv.gz", gzip.compress(b"text\n" + b"a\n" * 99, mtime=0)[:-9], "cannot read on"),
        ("a.csv", "text\n", "holds no rows"),
        ("a.tsv", 'text\tclean\n"a\tb\nc"\td\n', "line 2: this quote may be text"),
        ("a.csv.bz2", b"BZh91AY", "compressed, but not by gzip"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "nested more than 100"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 100_000, "nested more than 100"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_names_its_cause_and_line(name, content, message):
    with pytest.raises(UnearnedError, match=message):
        read(name, content)


def test_bad_bytes_are_placed_on_their_line_however_far_into_a_stream():
    chance = random.Random(15)
    faults = {"utf-8": b"\xff", "utf-8-sig": b"\xe9", "utf-16": b"\x00\xdc"}
    for _ in range(40):
        encoding, end = chance.choice(list(faults)), chance.choice(["\n", "\r\n"])
        rows = ["text", *("\u20ac" * chance.randint(1, 9) for _ in range(chance.randrange(3000)))]
        content = (end.join(rows) + end + "a").encode(encoding) + faults[encoding] + b"aa"
        with pytest.raises(UnearnedError, match=f"line {len(rows) + 1}: these bytes"):
            read("a.csv.gz", gzip.compress(content))


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [("a.csv.gz", b'text\n"', b"x" * 1023 + b"\n"), ("a.jsonl.gz", b'{"text": "', b"x" * 1024)],
    ids=["csv", "jsonl"],
)
def test_a_record_past_the_limit_is_refused(name, start, filler):
    content = gzip.compress(start + filler * (lines.MAX_RECORD_CHARS // 1000), compresslevel=1)
    with pytest.raises(UnearnedError, match="a record is over the limit"):
        read(name, content)


def random_rows(chance):
    def text():
        return "t" + "".join(
            chance.choices('a ,;\t|"\\\r\n[]{}\u200b\ufeff\U0001f600', k=chance.randint(0, 12))
        )

    return [(text(), text()) for _ in range(chance.randint(1, 8))]


def test_any_rows_round_trip(monkeypatch):
    monkeypatch.setattr(json_records, "_CHUNK", 7)  # so that every value straddles a window
    chance = random.Random(9)
    for _ in range(200):
        rows = random_rows(chance)
        assert read("a.csv", table(rows, delimiter=chance.choice(",;|"))) == rows
        assert read("a.tsv", table(rows, delimiter="\t", quoting=csv.QUOTE_ALL)) == rows
        assert read("a.jsonl", json_lines(rows)) == rows
        assert read("a.json", json.dumps(objects(rows), indent=chance.choice([None, 1]))) == rows


def test_a_damaged_file_is_read_as_json_reads_it_or_refused():
    chance = random.Random(10)
    refusals = 0
    for _ in range(400):
        content = bytearray(json.dumps(objects(random_rows(chance))).encode())
        content[chance.randrange(1, len(content))] = chance.choice(b'",:[]{}\\x\xff')
        try:
            got = read("a.json", bytes(content))
        except UnearnedError:
            refusals += 1
        else:
            assert got == [
                (row["text"], row.get("clean") or None)
                for row in json.loads(content)
                if row["text"]
            ]
    assert 0 < refusals < 400


def test_rows_are_streamed(monkeypatch):
    def peak(rows):
        with Path("big.json").open("w") as stream:
            stream.write(
                "["
                + ",".join(json.dumps({"text": f"{n:1000}", "label": "y"}) for n in range(rows))
                + "]"
            )
        code, megabytes = peak_megabytes("--run", "--select", "bitabuse", "--jobs", 2)
        assert code == 0
        return megabytes

    monkeypatch.setenv("UNEARNED_BITABUSE", "big.json")
    assert peak(40_000) < peak(4_000) + 12  # 36 MB more of text


def test_tsv_quotes_that_no_writer_needed_are_text():
    assert read("a.tsv", 'text\tclean\nhi\t"hi"\n') == [("hi", '"hi"')]
    assert read("a.tsv", 'text\tclean\n"a, b"\t"say ""hi"""\n') == [("a, b", 'say "hi"')]


def test_a_column_that_was_named_must_be_there():
    data = Data({"c": {"a.csv": write("a.csv", "text,clean\na,b\n")}}, Memo())
    with pytest.raises(UnearnedError, match="no column is named 'cleen'"):
        list(read_corpus(data, "c", expected="cleen"))


def test_every_row_has_an_id_of_its_own(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_NAMED_ROWS", 3)
    content = "id,text\n" + "".join(f"{own},x\n" for own in ("a", "a", "2", "1", "b", "7", "7", ""))
    data = Data({"c": {"a.csv": write("a.csv", content)}}, Memo())
    ids = [item.id for item in read_corpus(data, "c")]
    assert ids == ["a", "row#2", "2", "1", "row#5", "7", "row#7", "row#8"]
    assert remarks(data)[0][0].endswith(": 3")


@pytest.mark.parametrize("twin", ["a.csv.gz", "A.jsonl"])
def test_one_corpus_in_two_forms_is_not_counted_twice(twin):
    def rows(*names):
        forms = {"csv": table(), "gz": gzip.compress(table().encode()), "jsonl": json_lines()}
        files = {name: write(name, forms[name.rpartition(".")[2]]) for name in names}
        return read("", "", Data({"c": files}, Memo()))

    assert rows("a.1.csv", "a.2.csv.gz") == ROWS + ROWS
    with pytest.raises(UnearnedError, match=f"a.csv and {twin} .* twice.*UNEARNED_C"):
        rows("a.csv", twin)


def read_with_notes(content):
    data = Data({"c": {"a.csv": write("a.csv", content)}}, Memo())
    return read("", "", data), " ".join(remarks(data)[0])


@pytest.mark.parametrize(
    "content",
    [
        'text, clean\na b, c\n" d,", " e"\n',
        'id,text, clean\n1,a b, c\n2," d,", " e"\n',
        'text; clean\n\na b;  c\n" d,"; " e"\n',
        'text | clean\na b  | c\n" d,"| " e"\n',
    ],
)
def test_spaces_typed_beside_each_delimiter_are_not_text(content):
    rows, notes = read_with_notes(content)
    assert rows == [("a b", "c"), (" d,", " e")]
    assert "are not text: 1" in notes


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("text, clean\n a,b\n", (" a", "b")),
        ("text,clean\na, b\n", ("a", " b")),
        ("text ,clean\na ,b\n", ("a ", "b")),
        ("text,\tclean\na,\tb\n", ("a", "\tb")),
    ],
)
def test_other_spaces_are_text_and_are_pointed_out(content, row):
    note = "rows with spaces around a value, which were read as text: 1"
    assert read_with_notes(content) == ([row], note)


@pytest.mark.parametrize(
    ("own", "ids"),
    [
        (["row#2", ""], ["id#row#2", "row#2"]),
        (["", "row#1", "id#row#1"], ["row#1", "id#row#1", "id#id#row#1"]),
        (["a", "a", "row#2"], ["a", "row#2", "id#row#2"]),
        (["row#1", "row#2"], ["row#1", "row#2"]),
    ],
)
def test_no_two_rows_share_an_id(own, ids):
    path = write("a.csv", table([(each, "x") for each in own], header=("id", "text")))
    assert [item.id for item in read_corpus(Data({"c": {"a.csv": path}}, Memo()), "c")] == ids


LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


@pytest.mark.parametrize(
    ("suite", "name", "content", "advice"),
    [
        ("meajor", "meajor/x.csv", LFS_POINTER, "git lfs pull"),
        ("meajor", "meajor/x.jsonl.gz", LFS_POINTER, "git lfs pull"),
        ("meajor", "meajor/x.parquet", LFS_POINTER, "git lfs pull"),
        ("confusable-bench-v1", "confusable-bench/confusable-bench.v1.json", LFS_POINTER, "lfs"),
        ("uts39-confusables", "uts39/confusables.txt", LFS_POINTER, "git lfs pull"),
        ("meajor", "meajor/x.parquet.gzip", "PAR1", "is a Parquet file. Export it"),
        ("meajor", "meajor/x.arrow", "ARROW1", "holds x.arrow, but no JSONL"),
    ],
)
def test_a_file_that_is_not_the_data_gets_the_right_advice(suite, name, content, advice):
    write(f"data/{name}", content)
    (outcome,) = run(select=suite).outcomes
    assert advice in outcome.reason
