"""The viewer's server, without a browser."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from conftest import MARKUP, TIMEOUT_SECONDS, viewing
from shell import STRUCTURES, snell

VIEW = {"eye": "0,0,6", "at": "0,0,0", "up": "0,1,0", "fov": 40, "width": 33, "height": 25}
VIEW |= {"structure": "sah", "binary": 0, "mode": "shaded", "samples": 1, "exposure": 0, "page": 0}
VIEW |= {"nearFirst": 1, "prune": 1, "preset": "even", "count": 24, "seed": 1, "leaf": 2}
VIEW |= {"byMaterial": 0}


def get(address: str, path: str, method: str = "GET", **headers: str) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=TIMEOUT_SECONDS)
    connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    reply = connection.getresponse()
    answer = reply.status, reply.read()
    connection.close()
    return answer


def ask(address: str, name: str, **parameters: object) -> tuple[int, bytes]:
    return get(address, f"/api/{name}?{urlencode(VIEW | parameters)}")


def ask_json(address: str, name: str, **parameters: object) -> Any:
    status, body = ask(address, name, **parameters)
    assert status == 200, body
    return json.loads(body)


def world_matrix(answer: Any, step: Any) -> np.ndarray:
    return np.reshape(answer["matrices"][str(step["instance"])], (3, 4))


def test_it_answers_only_its_own_page(address: str) -> None:
    port = urlsplit(address).port
    assert address == f"http://127.0.0.1:{port}/"
    assert get(address, "/", Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200
    assert get(address, "/", Sec_Fetch_Site="cross-site")[0] == 200
    for path in ("/", "/api/model"):
        for host in ("other.test", "localhost.other.test", "127.0.0.1:1@other.test", ""):
            assert get(address, path, Host=host)[0] == 403
        for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
            assert get(address, path, Origin=origin)[0] == 403
    assert get(address, "/api/model", Sec_Fetch_Site="cross-site")[0] == 403


def test_it_serves_no_file_and_takes_no_body(address: str, scene: Path) -> None:
    note = scene.with_name("note.txt")
    note.write_text("on the disk")
    for path in ("/none", "/api/", "/note.txt", str(note), f"/../..{note}", f"/%2e%2e{note}"):
        assert get(address, path)[0] == 404
    assert get(address, "/", "HEAD") == (200, b"")
    assert get(address, "/api/model", "DELETE")[0] == 405
    assert get(address, "/api/model", "POST", Content_Length="9000000000")[0] == 413
    try:
        assert get(address, "/?" + "x" * 40000)[0] in (400, 413, 414)
    except ConnectionError:
        assert get(address, "/")[0] == 200


SLOW_CLIENTS = {
    "idle": b"",
    "half-sent": b"GET / HTTP/1.1\r\nHost: loc",
    "half-sent after a whole one": b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\nGET / HT",
    "unsent body": b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nx",
    "replies unread": b"GET /model/picture.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500,
    "answers unread": b"GET /api/ramp?mode=depth HTTP/1.1\r\nHost: localhost\r\n\r\n" * 8,
}


def connect(address: str, start: bytes) -> socket.socket:
    client = socket.create_connection(
        ("127.0.0.1", urlsplit(address).port), timeout=TIMEOUT_SECONDS
    )
    client.sendall(start)
    return client


@pytest.mark.parametrize("kind", SLOW_CLIENTS)
def test_slow_clients_do_not_hold_up_others(address: str, kind: str) -> None:
    """The last slow client is answered too, so the server has not waited for it to time out."""
    with ExitStack() as clients:
        for _ in range(300):
            clients.enter_context(connect(address, SLOW_CLIENTS[kind]))
        last = clients.enter_context(connect(address, b"HEAD / HTTP/1.1\r\n"))
        for letter in b"Host: localhost\r\n\r\n":
            assert ask(address, "model")[0] == 200
            last.sendall(bytes([letter]))
        assert last.recv(12) == b"HTTP/1.1 200"


def test_slow_clients_do_not_end_a_picture_under_way(address: str) -> None:
    slow = VIEW | {"width": 2000, "height": 2000, "samples": 1024, "page": 8}
    request = f"GET /api/frame?{urlencode(slow)} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with ExitStack() as clients, ThreadPoolExecutor() as pool:
        picture = clients.enter_context(connect(address, request.encode()))
        for _ in range(100):
            clients.enter_context(connect(address, b"GET"))
            assert get(address, "/", "HEAD")[0] == 200
        reply = pool.submit(picture.recv, 12)
        while not reply.done():
            ask(address, "frame", page=8)
        assert reply.result() == b"HTTP/1.1 204"


def test_a_further_folder_is_read_only_if_allowed(tmp_path: Path) -> None:
    model, library = tmp_path / "model/lid.obj", tmp_path / "library"
    model.parent.mkdir()
    library.mkdir()
    model.write_text("mtllib ../library/a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (library / "a.mtl").write_text("newmtl red\nKd 1 0 0\n")
    with viewing(model) as served:
        assert "--allow-folder" in ask_json(served, "model")["warnings"][0]
    with viewing(model, "--allow-folder", library) as served:
        found = ask_json(served, "model")
        assert (found["warnings"], found["folders"]) == ([], [str(library)])


@pytest.mark.parametrize(
    "fault",
    [
        {"width": 4097},
        {"width": 4096, "height": 4096},
        {"height": 0},
        {"height": 2.5},
        {"samples": 1e9},
        {"eye": "0,0"},
        {"eye": "nan,0,0"},
        {"eye": "inf,0,0"},
        {"eye": "0,0,0"},
        {"fov": 180},
        {"mode": "x" * 300},
        {"structure": "octree"},
        {"page": -1},
    ],
)
def test_a_bad_picture_is_refused(address: str, fault: dict[str, object]) -> None:
    status, cause = ask(address, "frame", **fault)
    assert status == 400
    assert cause


def test_a_newer_frame_cancels_an_older_one(address: str) -> None:
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(ask, address, "frame", width=2000, height=2000, samples=1024, page=7)
        while not slow.done():
            ask(address, "frame", page=7)
    assert slow.result()[0] == 204


def test_every_structure_draws_the_same_picture(address: str) -> None:
    frames = {ask(address, "frame", structure=name, binary=1) for name in STRUCTURES}
    assert frames == {ask(address, "frame")}
    assert len(frames.pop()[1]) == 33 * 25 * 3


def test_a_ray_through_the_ball_has_fresnel_s_weights(address: str) -> None:
    rays = ask_json(address, "rays", column=16, row=12)["rays"]
    assert rays[0]["end"] == pytest.approx([0, 0, 1], abs=1e-5)
    children = {ray["kind"]: ray for ray in rays if ray["parent"] == 0}
    assert children["reflected"]["fresnel"] == pytest.approx(0.04, abs=1e-5)
    assert children["refracted"]["fresnel"] == pytest.approx(0.96, abs=1e-5)
    assert (children["reflected"]["ior"], children["refracted"]["ior"]) == (1, 1.5)
    for structure in STRUCTURES:
        answer = ask_json(address, "steps", ray=rays[0]["traced"], structure=structure)
        last_hit = [step for step in answer["steps"] if step["kind"] == "hit"][-1]
        assert last_hit["entry"] == pytest.approx(5)
        assert world_matrix(answer, last_hit) @ [*last_hit["upper"], 1] == pytest.approx(
            [1, 1, 1], abs=1e-3
        )


@pytest.mark.parametrize("binary", [0, 1])
def test_the_boxes_inside_an_instance_are_around_its_hit(costly_address: str, binary: int) -> None:
    ray = ask_json(costly_address, "rays", column=15, row=11)["rays"][0]
    assert ray["object"]["name"] == "hills"
    answer = ask_json(costly_address, "steps", ray=ray["traced"], binary=binary)
    hit = [step for step in answer["steps"] if step["kind"] == "hit"][-1]
    assert answer["names"][str(hit["object"])] == "hills"

    def holds_hit(level: Any, box: Any) -> bool:
        matrix = world_matrix(level, box)
        inside = np.linalg.solve(matrix[:, :3], ray["end"] - matrix[:, 3])
        return bool(np.all((inside + 1e-5 >= box["lower"]) & (inside - 1e-5 <= box["upper"])))

    for depth in range(1, hit["depth"] + 1):
        level = ask_json(costly_address, "level", level=depth, binary=binary)
        assert {box["depth"] for box in level["boxes"]} == {depth}
        around = [box for box in level["boxes"] if holds_hit(level, box)]
        assert around
    assert any(box["leaf"] and box["instance"] >= 0 for box in around)
    assert ask_json(costly_address, "level", level=2, at="0,0,12")["count"] == 0


@pytest.mark.parametrize("structure", STRUCTURES)
def test_the_objects_costs_add_up_to_the_heat_map(costly_address: str, structure: str) -> None:
    answer = ask_json(costly_address, "object-costs", structure=structure)
    costs = {one["name"]: one["boxes"] + one["primitives"] for one in answer["objects"]}
    connection = http.client.HTTPConnection(urlsplit(costly_address).netloc)
    connection.request(
        "GET", f"/api/frame?{urlencode(VIEW | {'mode': 'cost', 'structure': structure})}"
    )
    frame = json.loads(connection.getresponse().headers["Snell-Frame"])
    connection.close()
    assert answer["total"] / (33 * 25) == pytest.approx(frame["meanCost"], rel=0.02)
    if structure == "brute":
        assert list(costs.values()) == [2 * 12 * 12 * 33 * 25] * 8
    elif structure == "sah":
        assert sum(costs.values()) + answer["shared"] == answer["total"]
        sizes = [(one["name"], one["size"]) for one in answer["objects"][:2]]
        assert sizes == [(MARKUP, 150), ("hills", 2 * 12 * 12)]
        assert answer["objects"][0]["hits"] < answer["objects"][1]["hits"]


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(("preset", "count"), [("even", 24), ("even", 500), ("stadium", 300)])
def test_the_plane_finds_the_nearest_circle(
    address: str, structure: str, preset: str, count: int
) -> None:
    asked = {"preset": preset, "count": count, "structure": structure}
    asked["edits"] = f"0,0,0,0,1,40,60,3,{count + 1},150,20,6"
    listed = ask_json(address, "plane", **asked)["circles"]
    assert [listed[0], listed[1], *listed[count:]] == [None, [40, 60, 3], None, [150, 20, 6]]
    circles = np.array([circle for circle in listed if circle])
    hits = 0
    for angle in np.linspace(-30, 30, 5):
        answer = ask_json(address, "plane/ray", **asked, x=12, y=51, angle=angle)
        offsets = circles[:, :2] - [12, 51]
        along = offsets @ [np.cos(np.radians(angle)), np.sin(np.radians(angle))]
        inside = circles[:, 2] ** 2 - (offsets**2).sum(1) + along**2
        distances = np.where((inside >= 0) & (along > 0), along - np.sqrt(abs(inside)), np.inf)
        steps = answer["traversal"]["steps"]
        kinds = [step["kind"] for step in steps]
        cost = {"boxes": kinds.count("test"), "primitives": kinds.count("primitive")}
        assert cost == answer["costs"][structure] == answer["traversal"]["switchCosts"][1][1]
        assert answer["costs"]["brute"]["primitives"] == count
        found = [np.inf, *(step["entry"] for step in steps if step["kind"] == "hit")]
        assert found[-1] == pytest.approx(distances.min(), abs=1e-3)
        hits += len(found) > 1
    assert hits


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("plane", {"edits": "0,1,2"}),
        ("plane", {"edits": "224,1,2,3"}),
        ("plane", {"edits": "0,inf,2,3"}),
        ("plane", {"edits": ",".join("1" * 804)}),
        ("plane", {"edits": "1" * 9000}),
        ("plane/splits", {"box": 999}),
        ("plane/splits", {"box": 0, "structure": "grid"}),
        ("edge", {"zoom": 18, "along": 0.5}),
        ("level", {"level": 0}),
        ("object-costs", {"width": 201, "height": 200}),
    ],
)
def test_a_bad_question_is_refused(address: str, name: str, fault: dict[str, object]) -> None:
    status, cause = ask(address, name, **fault)
    assert status == 400
    assert cause


def test_only_plain_floats_leave_gaps_at_the_shared_edge(address: str) -> None:
    plain = ""
    for along in (0.2, 0.35, 0.5):
        edge = ask_json(address, "edge", zoom=17, along=along)
        rows, columns = np.mgrid[0:64, 0:64].reshape(2, -1) - 32
        x, y = (edge["middle"] + edge["spacing"] * np.stack([columns, -rows], 1)).T
        assert np.spacing(np.float32(x)).tolist() == [edge["spacing"]] * len(x)
        (x0, y0), _, (x1, y1) = edge["corners"][:3]
        is_left = (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0)
        assert edge["exact"] == "".join(np.where(is_left, "1", "2"))
        plain += edge["plain"]
    assert set(plain) == set("0123")


def test_a_port_in_use_and_a_bad_file_are_failures(address: str, scene: Path) -> None:
    assert "--port 0" in snell("view", scene, "--port", urlsplit(address).port, status=1).stderr
    assert "absent.obj" in snell("view", "absent.obj", status=1).stderr


def test_a_path_traced_picture_grows_to_the_same_bits(address: str) -> None:
    frames = [ask(address, "frame", mode="path", samples=count) for count in (2, 8, 2, 8)]
    assert frames[0] == frames[2] != frames[1] == frames[3]
    assert ask(address, "frame", mode="path", samples=8, fov=41) != frames[1]
    assert ask(address, "frame", mode="path", samples=8) == frames[1]
    assert frames[1][0] == 200
