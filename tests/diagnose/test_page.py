import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from diagnose.recordings import capture, exchanges, opening, packets_of, run_of, write

from tcplab.analysis import compare, diagnose
from tcplab.analysis.diagnosis import graphs, packets
from tcplab.workflows.bench._traffic import Transfer, one_long
from tcplab.workflows.bench.scores import make


def series_in(page):
    return [json.loads(text) for text in re.findall(r'application/json">(.*?)</script>', page.read_text())]


def test_the_graphs_show_the_emulated_path(tmp_path):
    diagnose(capture("ub")).write_html(tmp_path / "a.html")
    [series], path = series_in(tmp_path / "a.html"), run_of("ub").record["flows"][0]
    assert np.median(series["throughput"]["v"]) == pytest.approx(path["rate"] * 1448 / 1514, rel=0.05)
    assert min(series["rtt"]["v"]) == pytest.approx(path["rtt"], rel=0.2)
    assert max(series["sent"]["v"]) >= max(series["acknowledged"]["v"]) > 0


def test_a_long_flow_makes_a_small_page_that_covers_all_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(packets, "MOST_KEPT", 1000)
    make(tmp_path / "a.pcap", one_long(Transfer(3000), 600_000))
    found = diagnose(tmp_path / "a.pcap")
    assert not found.kept.complete
    found.write_html(tmp_path / "a.html")
    [series] = series_in(tmp_path / "a.html")
    assert len(series["sent"]["t"]) <= graphs.MOST_POINTS
    assert series["sent"]["t"][-1] == pytest.approx(found[0].periods[-1].end, rel=0.01)
    assert (tmp_path / "a.html").stat().st_size < 1_500_000


def test_no_output_holds_payload(tcplab, tmp_path):
    secret = b"password=hunter2"
    path = write(tmp_path / "a.pcap", opening() + exchanges(np.arange(1, 60), len(secret), payload=secret))
    outputs = [
        tcplab("diagnose", path, "--format", form, "--html", tmp_path / "a.html")
        for form in ("table", "csv", "jsonl")
    ]
    assert all("192.0.2.1" in outcome.out for outcome in outputs)
    assert (
        "hunter2"
        not in "".join(outcome.out + outcome.err for outcome in outputs) + (tmp_path / "a.html").read_text()
    )


@pytest.mark.skipif(not shutil.which("tshark"), reason="tshark is not installed")
def test_the_filter_selects_the_connection_in_tshark(tmp_path):
    own = packets_of(capture("rw"))
    path = write(tmp_path / "a.pcap", opening() + exchanges([1], 100) + own)
    command = ["tshark", "-n", "-r", path, "-Y", diagnose(path)[0].wireshark_filter]
    assert len(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()) == len(own)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_in_a_browser_the_page_draws_zooms_and_copies_offline(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    name = "<img src=x onerror=alert(1)>.pcap.gz"
    before, after = diagnose(shutil.copy(capture("rw"), tmp_path / name)), diagnose(capture("ub"))
    compare(before, after).write_html(tmp_path / "a.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-sandbox"])
        page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "a.html").as_uri())
        assert name in page.inner_text("h1")

        canvas = page.wait_for_selector("canvas[data-view]")
        band = canvas.evaluate("c => [...c.getContext('2d').getImageData(200, 1, 1, 1).data]")
        whole = canvas.get_attribute("data-view")
        assert f"#{bytes(band[:3]).hex().upper()}" == before[0].cause.colour
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()
        page.mouse.move(box["x"] + 200, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 300, box["y"] + 100)
        page.mouse.up()
        [zoomed] = {other.get_attribute("data-view") for other in page.query_selector_all("canvas")}
        assert np.ptp(json.loads(f"[{zoomed}]")) < 0.2 * np.ptp(json.loads(f"[{whole}]"))
        canvas.dblclick()
        assert canvas.get_attribute("data-view") == whole

        page.click("button")
        expect(page.locator("button").first).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == before[0].wireshark_filter
        assert (faults, len(requests)) == ([], 1)
