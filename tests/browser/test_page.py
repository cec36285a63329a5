"""Opens a run's page in Chromium, and compiles its figure and table with LaTeX.

`scripts/test-page` runs these tests.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.by import By

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("REGRETTA", str(ROOT / "target/debug/regretta"))
NAME = "</title><img src=x> 5% & $x_1$ λ"
SPEC = f"""
data = {{ assets = 5, rounds = 40, seeds = 3 }}
backtest = {{}}
select = {{}}

[[learner]]
name = '{NAME}'
algorithm = "pas"
lambda = {{ log = [1e-3, 1], count = 60 }}
epsilon = [0, 1e-3, 3e-3]
"""
DOCUMENT = r"""
\documentclass{article}
\usepackage{graphicx, booktabs}
\begin{document}
\includegraphics{out/figures/annual_tracking_error-by-lambda-and-epsilon.pdf}

\resizebox{\textwidth}{!}{\input{table}}
\end{document}
"""


def output(folder: Path, *command: str) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("run")
    (folder / "sweep.toml").write_text(SPEC)
    output(folder, PROGRAM, "run", "sweep.toml", "--engine", "cpu", "--out", "out")
    return folder


@pytest.fixture(scope="module")
def page(folder: Path) -> Iterator[Chrome]:
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ("headless", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Chrome(options, ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((folder / "out/report.html").as_uri())
        yield browser


def test_it_opens_with_the_winner_whose_name_stays_text(page: Chrome) -> None:
    assert page.find_element(By.CSS_SELECTOR, "h1 + section .winner").text.startswith(NAME)
    assert not page.find_elements(By.TAG_NAME, "img")
    assert page.find_elements(By.ID, "holdings")
    # The browser logs whatever the page's policy blocks, such as a fetch or a foreign script.
    assert page.execute("getLog", {"type": "browser"})["value"] == []


def test_a_table_sorts_by_number_both_ways(page: Chrome) -> None:
    table = page.find_elements(By.TAG_NAME, "table")[-1]
    for is_descending in (False, True):
        table.find_elements(By.TAG_NAME, "button")[2].click()
        cells = table.find_elements(By.CSS_SELECTOR, "td:nth-child(3)")
        means = [float(cell.text.split()[0]) for cell in cells]
        assert len(set(means)) > 2
        assert means == sorted(means, reverse=is_descending)


def test_pointing_at_a_cell_names_its_setting(page: Chrome) -> None:
    figure = page.find_element(By.ID, "annual_tracking_error-by-lambda-and-epsilon")
    page.execute_script("arguments[0].scrollIntoView()", figure)
    ActionChains(page).move_to_element(
        figure.find_elements(By.CSS_SELECTOR, ".hints rect")[59]
    ).perform()
    hint = figure.find_element(By.TAG_NAME, "output").text
    assert hint.startswith(f"setting 177, {NAME} lambda=1 epsilon=0;")


@pytest.mark.parametrize("width", [1400, 700, 360])
def test_nothing_scrolls_sideways(page: Chrome, width: int) -> None:
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    page.refresh()
    overflows = page.execute_script(
        "return [...document.querySelectorAll('html, .rows')]"
        ".map(box => box.scrollWidth - box.clientWidth)"
    )
    assert overflows == [0, 0, 0]


def test_a_figure_and_a_table_compile_with_their_text_still_text(folder: Path) -> None:
    (folder / "table.tex").write_text(output(folder, PROGRAM, "report", "out", "--table", "latex"))
    (folder / "paper.tex").write_text(DOCUMENT)
    output(folder, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
    text = output(folder, "pdftotext", "paper.pdf", "-")
    assert NAME in text
    assert "annual tracking error" in text
    assert "lambda=" in text
