"""The manual's tables of options are generated: run this file to rewrite them."""

import re
from pathlib import Path

import pytest

from hedgerow import _core

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))


def with_current_tables(text):
    def table(match):
        rows = [
            f"| `{name}` | {default} | {meaning} |"
            for name, default, meaning in _core.options[match[2]]
        ]
        return "\n".join(
            [match[1], "| Name | Default | Meaning |", "|---|---|---|", *rows, match[3]]
        )

    return re.sub(r"(<!-- options: (\w+) -->).*?(<!-- end -->)", table, text, flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_of_options_are_current(page):
    assert page.read_text() == with_current_tables(page.read_text())


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_current_tables(page.read_text()))
