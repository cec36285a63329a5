"""`regretta.rules`, which lists the learners that ship as text."""

import tomllib
from typing import Any

from . import _native


class Rule(dict[str, Any]):
    """The keys of a rule, as a spec's `rule` section takes them."""

    text: str
    """The rule as it ships: the TOML that `regretta rules NAME` prints."""


class Catalogue(dict[str, Rule]):
    """Rules by name. It prints as a list of what each is."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:{width}}  {rule.get('about', '')}" for name, rule in self.items())


def rules() -> Catalogue:
    """The rules that ship with regretta, to read, or to change and run as your own."""
    catalogue = Catalogue()
    for name, text in _native.shipped_rules():
        catalogue[name] = Rule(tomllib.loads(text)["rule"][name])
        catalogue[name].text = text
    return catalogue
