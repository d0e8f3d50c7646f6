"""What `snell cast` reads and writes, with NumPy as the other side."""

import io
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from shell import SNELL, parse_csv, snell

RAYS = np.array([[0.25, 0.5, 3, 0, 0, -1], [0.25, 0.5, -1.5, 0, 0, 2], [9, 9, 9, 1, 0, 0]])
DISTANCES = [2, 0.75, np.inf]
HEADER = "ox,oy,oz,dx,dy,dz\n"
ROWS = "0.25,0.5,3,0,0,-1\n0.25,0.5,-1.5,0,0,2\n9,9,9,1,0,0\n"
CLEAN = HEADER + ROWS
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_row(form: str) -> str:
    return "".join(form.format(*row.split(","), row=row) for row in ROWS.split())


SAVED_FORMS = {
    "no header": ROWS,
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "decimal commas": EUROPEAN,
    "decimal commas alone": EUROPEAN.split("\n", 1)[1],
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": ROWS.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": each_row('"{}","{}","{}",{},{},{}\n').replace(".", ","),
    "aligned": each_row("  {:>8} {:>8}\t{:>8} {} {} {} \n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n \t\n"),
    "empty rows around": ",,,,,\nRays,,,,,\n,,,,,\n" + CLEAN + ',,,,,\n\n"",""\n# the end\n',
    "empty row below a title": "Rays,,,,,\n,,,,,\n" + ROWS,
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "title": 'Scan 12 of a 6" pipe, 2024\n\n' + CLEAN,
    "title alone": "Rays of the north wing\n" + ROWS,
    "title of six words": "Rays of the north wing today\n" + CLEAN,
    "padded title": "sep=;\nRays;;;;;\n" + EUROPEAN,
    "NumPy's header": "# ox oy oz dx dy dz\n" + ROWS + "# the end\n",
    "comment above": "# ox oy oz and dx dy dz are all given in metres, east to west\n" + CLEAN,
    "pandas' index": "," + HEADER + each_row("7,{row}\n"),
    "other order": "dz,dy,dx,oz,oy,ox\n" + each_row("{5},{4},{3},{2},{1},{0}\n"),
    "long names": "Origin X (m),origin_y [m],Z,direction.x,DIR Y,dz\n" + ROWS,
    "unknown names": "a,b,c,d,e,f\n" + ROWS,
    "notes": "note," + HEADER + each_row('"a ""b"", c\nd",{row}\n'),
    "empty tmax": "ox,oy,oz,dx,dy,dz,tmax\n" + each_row("{row},\n"),
    "three decimals after a comma": "0,250\t0,5\t3,000\t0\t0\t-1\n"
    + EUROPEAN.split("\n", 2)[2].replace(";", "\t"),
    "title with commas": "Scan 12, north wing, 2024\n-----\na,b,c,d,e,f\n" + ROWS,
    "names in another script": "\u0430,\u0431,\u0432,\u0433,\u0434,\u0435\n" + ROWS,
    "spellings": "+.25,5e-1,3.,0,-0,-1\n0.25,0.5,-1.5E0,0,0,+2\n9,9,9,1,0,0\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_csv_as_people_save_it(cube: Path, form: str) -> None:
    rays = cube.with_name("rays.csv")
    rays.write_bytes(SAVED_FORMS[form].encode())
    assert parse_csv(snell("cast", cube, rays).stdout)["t"].tolist() == DISTANCES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "\n1,2,x,4,5,6\n", 'line 6: oz is "x"'),
        ("1,2,3O,4,5,6\n" + ROWS, 'line 1: oz is "3O"'),
        ("1,a,b,c,d,6\n" + ROWS, "line 1: it is neither"),
        ("1 2 x y 5 6\n" + ROWS.replace(",", " "), 'line 1: oz is "x"'),
        (CLEAN + "#N/A,2,3,4,5,6\n", 'line 5: ox is "#N/A"'),
        (CLEAN + "\x1b[2J,2,3,4,5,6\n", 'line 5: ox is "?[2J"'),
        (CLEAN + "1,2,3,4,5\n", "line 5: it has 5 fields"),
        (CLEAN + "1,2,3,4,5,6,7\n", "line 5: it has 7 fields"),
        (CLEAN + "1,2,,4,5,6\n", "line 5: oz is empty"),
        (CLEAN + '"1,2,3,4,5,6\n', "line 5: a quote is never closed"),
        (EUROPEAN + "1.234;0;0;0;0;1\n", 'line 5: ox is "1.234"'),
        (EUROPEAN + "1.234,5;0;0;0;0;1\n", 'line 5: ox is "1.234,5"'),
        ('0,0,"1,500",0,0,-1\n', 'line 1: oz is "1,500", whose'),
        (HEADER + '"0,25",0,3,0,0,1\n"-12,345",0,3,0,0,1\n', 'line 3: ox is "-12,345", whose'),
        (CLEAN + '"1,500",0,0,0,0,1\n', 'line 5: ox is "1,500"'),
        ('"1,500,000",0,0,0,0,1\n', 'line 1: ox is "1,500,000"'),
        ("0\t1,500\t2\t0\t0\t1\n", 'line 1: oy is "1,500", whose'),
        ("0 1,500 2 0 0 1\n", 'line 1: oy is "1,500", whose'),
        ("0;0;3;0;0;1\n0;1.500;2;0;0;1\n", 'line 2: oy is "1.500", whose'),
        ("1,2,3,4,5,6,7\n", "7 columns without names"),
        ("dx,dy,dz,a,b,c\n" + ROWS, "no column named ox"),
        ("x,ox,oy,oz,dx,dy,dz\n", '"x" and "ox"'),
        ("n/a,n/a,n/a,n/a,n/a,n/a\n" * 200 + ROWS, 'ox is "n/a"'),
        ("a,b,c,d,e,f\nred,tan,red,tan,red,tan\n" + ROWS, "line 2: it is neither"),
        ("Dear reader,\nthere are no rays here.\n", "no row of numbers"),
        (CLEAN.encode("utf-16").decode("latin-1"), "UTF-16"),
        pytest.param("1," * 600000, "line 1: it is longer than", id="long"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(cube: Path, text: str, cause: str) -> None:
    rays, earlier = cube.with_name("rays.csv"), cube.with_name("hits.csv")
    rays.write_bytes(text.encode("latin-1"))
    earlier.write_text("earlier")
    assert cause in snell("cast", cube, rays, "-o", earlier, status=1).stderr
    assert earlier.read_text() == "earlier"
    assert len(list(cube.parent.iterdir())) == 3


@pytest.mark.parametrize(
    ("text", "distance"),
    [
        ("0;0;1,500;0;0;-1\n", 0.5),
        ("0\t0\t1.500\t0\t0\t-1\n", 0.5),
        ("0;0;1.500;0;0;-1\n0.25;0;3;0;0;-1\n", 0.5),
        ("0\t0\t1,500\t0\t0\t-1\n0,250\t0\t3\t0\t0\t-1\n", 0.5),
        ('0,0,"1234,500",0,0,-1\n', 1233.5),
    ],
)
def test_three_decimals_that_are_no_thousands(cube: Path, text: str, distance: float) -> None:
    assert parse_csv(snell("cast", cube, "-", input=text).stdout)["t"][0] == distance


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "cells",
    [
        *([cell] * 6 for cell in ["n/a", "NA", "#N/A", "#DIV/0!", "-", "k.A.", "\u2014"]),
        ["n/a", "NULL", "None", "?", "#VALUE!", "<NA>"],
        ["1m", "2m", "3m", "4m", "5m", "6m"],
        [f"\u2212{number}" for number in range(6)],
        ["n/a"],
    ],
    ids=str,
)
def test_a_first_row_without_numbers_is_no_header(
    cube: Path, cells: list[str], separator: str
) -> None:
    row = separator.join(cells) + "\n"
    rows = ROWS.replace(",", separator)
    names = separator.join("abcdef") + "\n"
    for text, line in [(row + rows, 1), (row * 2 + rows, 1), (names + row + rows, 2)]:
        done = snell("cast", cube, "-", input=text, status=1, encoding="utf-8")
        assert f"line {line}: " in done.stderr
        assert f'ox is "{cells[0]}"' in done.stderr
        assert not done.stdout


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("empty", [",,,,,\n", '"","","","","",""\n', '""\n'])
@pytest.mark.parametrize("header", ["", HEADER, "a,b,c,d,e,f\n", "# " + HEADER])
def test_an_empty_row_shifts_no_answer(cube: Path, separator: str, empty: str, header: str) -> None:
    for before in (header, header + ROWS):
        text = (before + empty + "\n" + empty + ROWS).replace(",", separator)
        done = snell("cast", cube, "-", input=text, status=1)
        assert f"line {len(before.splitlines()) + 1}: all its cells are empty" in done.stderr
        assert not done.stdout


def test_an_empty_row_among_directions_is_skipped(cube: Path) -> None:
    sun = cube.with_name("sun.csv")
    sun.write_text("0,0,1,2\n,,,\n0,1,0,3\n")
    done = snell("cast", cube, "-", "--query", "exposure", "--directions", sun, input="5,5,5\n")
    assert done.stdout.split() == ["unblocked", "5"]


def test_doubtful_rows_are_answered_with_a_warning(cube: Path) -> None:
    done = snell("cast", cube, "-", input=CLEAN + "0,0,0,0,0,0\nnan,0,0,1,0,0\n")
    assert parse_csv(done.stdout)["t"].tolist() == [*DISTANCES, np.inf, np.inf]
    assert "line 5: the direction is zero" in done.stderr
    assert "2 such" in done.stderr
    assert "t_maks" in snell("cast", cube, "-", input="t_maks," + HEADER).stderr
    assert "not as a header" in snell("cast", cube, "-", input="0,1,2,3,4,5\n" + ROWS).stderr


def test_no_rows_give_no_answers(cube: Path) -> None:
    assert snell("cast", cube, "-", input="").stdout == "t,primitive,geometry,instance,u,v\n"
    snell("cast", cube, "-", "-o", cube.with_name("hits.npy"), input=HEADER)
    assert np.load(cube.with_name("hits.npy")).shape == (0,)


def npy_bytes(array: np.ndarray, version: tuple[int, int] | None = None) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def as_records() -> np.ndarray:
    fields = [("label", "U3"), *((name, ">f4") for name in ("dx", "dy", "dz", "x", "y", "z"))]
    return np.array([("a", *ray[3:], *ray[:3]) for ray in RAYS], fields)


ARRAYS = {
    "float32": npy_bytes(RAYS.astype("f4")),
    "big-endian": npy_bytes(RAYS.astype(">f8")),
    "Fortran order": npy_bytes(np.asfortranarray(RAYS)),
    "pairs": npy_bytes(RAYS.reshape(3, 2, 3)),
    "picture": npy_bytes(RAYS.reshape(1, 3, 6)),
    "with limits": npy_bytes(np.hstack([RAYS, [[0, np.inf]] * 3])),
    "version 2": npy_bytes(RAYS, (2, 0)),
    "version 3": npy_bytes(RAYS, (3, 0)),
    "records": npy_bytes(as_records()),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_npy_as_numpy_saves_it(cube: Path, form: str) -> None:
    cube.with_name("rays.npy").write_bytes(ARRAYS[form])
    done = snell("cast", cube, cube.with_name("rays.npy"))
    assert parse_csv(done.stdout)["t"].tolist() == DISTANCES


@pytest.mark.parametrize("kind", ["i1", ">i2", "i4", "i8"])
def test_npy_of_integers(cube: Path, kind: str) -> None:
    np.save(cube.with_name("ray.npy"), np.array([0, 0, -100, 0, 0, 4], kind))
    assert parse_csv(snell("cast", cube, cube.with_name("ray.npy")).stdout)["t"] == 25


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy_bytes(RAYS)[:-1], "row 2: the file is cut short"),
        (npy_bytes(RAYS)[:40], "cut short within"),
        (npy_bytes(RAYS) * 2, "more follows"),
        (npy_bytes(RAYS.T), "3 columns"),
        (npy_bytes(RAYS.astype(complex)), "its type"),
        (npy_bytes(RAYS.astype(object)), "its type"),
        (npy_bytes(RAYS).replace(b"shape", b"sheep"), "damaged"),
        (
            npy_bytes(RAYS).replace(b"(3, 6), }" + b" " * 18, b"(" + b"9" * 19 + b", 6), }"),
            "more rows",
        ),
        (npy_bytes(np.asfortranarray(RAYS.reshape(3, 2, 3))), "Fortran"),
        (b"PK\x03\x04\x00\x00", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_is_refused(cube: Path, data: bytes, cause: str) -> None:
    cube.with_name("rays.npy").write_bytes(data)
    assert cause in snell("cast", cube, cube.with_name("rays.npy"), status=1).stderr


def test_csv_and_npy_hold_the_same_bits_across_batches(cube: Path) -> None:
    rays = np.random.default_rng(1).normal(0.3, 1, (70000, 6))
    np.savetxt(cube.with_name("rays.csv"), rays)
    np.save(cube.with_name("rays.npy"), np.asfortranarray(rays))
    snell("cast", cube, cube.with_name("rays.npy"), "--surface", "-o", cube.with_name("hits.npy"))
    text = snell("cast", cube, cube.with_name("rays.csv"), "--surface").stdout
    binary = np.load(cube.with_name("hits.npy"))
    assert 5000 < np.isfinite(binary["t"]).sum() < 60000
    parsed = np.loadtxt(io.StringIO(text), binary.dtype, delimiter=",", skiprows=1)
    assert parsed.tobytes() == binary.tobytes()


def peak_memory(cube: Path, repeats: int) -> int:
    words = [SNELL, "cast", cube, "-", "--query", "occluded", "-o", cube.with_name("out.npy")]
    child = subprocess.Popen(words, stdin=subprocess.PIPE)
    assert child.stdin
    for _ in range(repeats):
        child.stdin.write(b"0,0,3,0,0,-1\n" * 100000)
    child.stdin.flush()
    peak = Path(f"/proc/{child.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    child.stdin.close()
    assert child.wait() == 0
    assert np.load(cube.with_name("out.npy")).sum() == repeats * 100000
    return int(peak)


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's /proc")
def test_memory_does_not_grow_with_the_rows(cube: Path) -> None:
    assert peak_memory(cube, 15) < peak_memory(cube, 1) + 4000


def test_an_interrupted_or_failed_output_leaves_nothing(cube: Path) -> None:
    words = ["cast", str(cube), "-", "-o", str(cube.with_name("hits.csv"))]
    with subprocess.Popen([SNELL, *words], stdin=subprocess.PIPE) as child:
        assert child.stdin
        child.stdin.write(ROWS.encode() * 20000)
        child.stdin.flush()
        child.terminate()
        assert child.wait() == -signal.SIGTERM

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot write" in snell(*words, input=ROWS * 999, preexec_fn=limit, status=1).stderr
    assert list(cube.parent.iterdir()) == [cube]


def test_outputs_are_checked_first(cube: Path) -> None:
    rays = cube.with_name("rays.csv")
    rays.write_text(CLEAN)
    assert "overwrite" in snell("cast", cube, rays, "-o", rays, status=2).stderr
    assert ".csv or .npy" in snell("cast", cube, rays, "-o", "hits.png", status=2).stderr
    assert "no/hits.csv" in snell("cast", "absent.obj", rays, "-o", "no/hits.csv", status=1).stderr
    snell("cast", cube, rays, "-o", cube.with_name("hits.csv"))
    assert cube.with_name("hits.csv").stat().st_mode == rays.stat().st_mode
