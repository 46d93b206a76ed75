"""Each report, in a real browser."""

import base64
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from helpers import TEST_DATA, rows, rvkit, summary, write

HOSTILE = "<script>alert(1)</script>$x^{$"
RUNS = {
    "rfa": (
        ("rfa", "-i", "landscape.tsv", "--minimal", 5),
        "fit held_out link cv first_order epistasis variance minimal",
    ),
    "rfa-fast": (("rfa-fast", "-i", "landscape.tsv", "--order", 1, "--lambda", 0), "fit link first_order variance"),
    "rare": (("rare", "-i", "epistatic.tsv"), "members rates null history"),
    "scan": (
        ("rare", "-i", "univariate.tsv", "--sets", "sets.tsv"),
        "manhattan qq top_sets set_1_variants set_1_masks",
    ),
    "covira": (("covira", "score", "-i", "votes.tsv"), "weights agreement scores"),
}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-quic"], env=dict(os.environ))


@pytest.mark.parametrize(("arguments", "figures"), RUNS.values(), ids=RUNS)
def test_every_figure_is_drawn_and_nothing_is_requested(browser, arguments, figures, tmp_path):
    rvkit(*arguments, "-d", tmp_path, "--report", tmp_path / "r.html", cwd=TEST_DATA)
    assert {path.stem for path in tmp_path.glob("*.svg")} == set(figures.split())
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    widths = page.eval_on_selector_all("figure img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(figures.split()) and min(widths) > 300
    text, found = page.inner_text("body").strip(), summary(tmp_path)
    assert text.startswith(found["finding"]) and found["command"] in text
    assert text.endswith(f"Seed 0, rvkit {found['version']}.")


def test_one_page_has_each_trait_and_its_top_sets_names(tmp_path):
    study = "--model", "exome", "--instances", 3000, "--genes", 12, "--traits", 2, "--causal-genes", 2, "--seed", 1
    rvkit("simulate", *study, "-d", tmp_path)
    write(tmp_path / "genes", (tmp_path / "annotations.txt").read_text().replace("GENE", HOSTILE[:12]).strip())
    files = "-i", "exome.bed", "--annotation-file", "genes", "--phenotypes", "traits.tsv"
    done = rvkit(
        "rare", *files, "--label", "level_{1:2}", "--quantitative", "-d", "d", "--report", "r.html", cwd=tmp_path
    )
    for number in (1, 2):
        best = min((row for row in rows(done) if row["trait"] == f"level_{number}"), key=lambda r: float(r["p_value"]))
        assert best["set"] in "".join(ElementTree.parse(tmp_path / f"d/manhattan_{number}.svg").getroot().itertext())
    assert "loss of function" in (tmp_path / "d/set_1_variants.svg").read_text()
    assert "lof_damaging, 0.001" in (tmp_path / "d/set_1_masks.svg").read_text()
    assert "<script" not in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(("kind", "name"), [("rare", "Common_Feature"), ("covira", "predictor_1")])
def test_names_stay_text_and_reruns_are_identical(kind, name, tmp_path):
    *command, source = RUNS[kind][0]
    write(tmp_path / "in", (TEST_DATA / source).read_text().replace(name, HOSTILE))
    pages = set()
    for _ in range(2):
        rvkit(*command, "in", "--report", "r.html", cwd=tmp_path)
        pages.add((tmp_path / "r.html").read_text())
    (page,) = pages
    drawings = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]+)', page)]
    assert "<script" not in page and "&lt;script&gt;" in page
    assert any(HOSTILE[:12] in "".join(drawing.itertext()) for drawing in drawings)
    assert not any("script" in element.tag for drawing in drawings for element in drawing.iter())
