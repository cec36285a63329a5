"""Runs the manual's Python examples, a page at a time."""

import inspect
import re
import textwrap
from pathlib import Path

import pytest

import regretta
import regretta.sklearn

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(\w+)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# (\S+\.toml)\n")
# An example that fetches prices needs the network, so only its syntax is checked.
DOWNLOAD = "yfinance.download("


def blocks(page, language):
    """Each block's code, and the number of the page's lines before it."""
    text = page.read_text()
    found = (block for block in FENCE.finditer(text) if block[2] == language)
    return [(textwrap.dedent(it[3]), text.count("\n", 0, it.start(3))) for it in found]


def run_page(page):
    """Writes out the page's named specs, and then runs its examples in one namespace."""
    for spec, _ in blocks(page, "toml"):
        if name := FILE_NAME.match(spec):
            Path(name[1]).write_text(spec)
    namespace = {"__name__": "__main__"}
    for code, lines_before in blocks(page, "python"):
        compiled = compile("\n" * lines_before + code, str(page), "exec")
        if DOWNLOAD not in code:
            exec(compiled, namespace)


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [it for it in PAGES if blocks(it, "python")], ids=lambda it: str(it.relative_to(ROOT))
)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page)


def test_a_faulty_example_fails_at_its_line_of_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nspec = open('a.toml').read()\n```\n"
        "```toml\n# a.toml\nkey = 1\n```\n"
        "- A list:\n  ```python\n  raise KeyError(spec)\n  ```\n"
    )
    with pytest.raises(KeyError, match="key = 1") as caught:
        run_page(page)
    assert caught.tb.tb_next.tb_next.tb_lineno == 10


@pytest.mark.parametrize("module", [regretta, regretta.sklearn])
def test_the_reference_has_every_name_and_argument(module):
    words = set(re.findall(r"`(?:\w*\.)*(\w+)", (ROOT / "docs/reference/python.md").read_text()))
    names = set(module.__all__)
    for public in (getattr(module, name) for name in module.__all__):
        if inspect.isfunction(public) or hasattr(public, "get_params"):
            names |= set(inspect.signature(public).parameters)
        if inspect.isclass(public):
            own = [*vars(public), *inspect.get_annotations(public)]
            # scikit-learn adds `set_score_request` to each estimator.
            names |= {name for name in own if not name.startswith(("_", "set_"))}
    assert names - words == set()
