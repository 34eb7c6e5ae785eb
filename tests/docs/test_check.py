"""The checker must fail on each kind of wrong page."""

import pytest
from check import check_page
from pages import read_blocks


def fenced(language, text, mark=None):
    return (f"<!-- {mark} -->\n" if mark else "") + f"```{language}\n{text}\n```\n"


def problems(tmp_path, text, rewrite=False):
    page = tmp_path / "page.md"
    page.write_text(text)
    return "\n".join(check_page(page, read_blocks(page), rewrite)[0])


WRONG = [
    (fenced("text", "a picture"), "nothing runs"),
    (fenced("text", "a picture", "not run:"), "nothing runs"),
    ("    indented\n", "nothing runs"),
    (fenced("sh", "false\ntrue"), "status 1"),
    (fenced("sh", "true", "except `false`: it fails"), "no line starts"),
    (fenced("console", "$ echo one\ntwo"), "+one"),
    (fenced("console", "$ seq 2\n1…"), "+2"),
    (fenced("console", "no prompt"), "-no prompt"),
    (fenced("console", "$ false"), "+(exit status 1)"),
    (fenced("console", "$ hblite shell --memory\nhblite> scan 'none'"), "Unknown table"),
    (fenced("sh", "hblite serve --no-such-flag"), "the server ended"),
    (fenced("python", "assert 1 == 2"), "AssertionError"),
    (fenced("pycon", ">>> 1 + 1\n3"), "Expected"),
    (fenced("python", "print(1)") + fenced("text", "2", "output"), "+1"),
    (fenced("json", "{}", "file: unread.json"), "no later block reads"),
    (fenced("text", "not in it", "excerpt of: LICENSE"), "lacks this line"),
    (fenced("text", "bytes", "tested by: LICENSE"), "does not read this page"),
    ("<!-- hidden\n" + fenced("sh", "false") + "-->\n", "line 2: status 1"),
    (fenced("sh", "echo https://example.invalid/"), "names example.invalid"),
    (fenced("sh", "echo hbase+zk://zk1/hbase"), "no `hblite serve"),
    (fenced("sh", "echo localhost:8080"), "none of the server's ports"),
    ("[gone](gone.md)", "gone.md does not"),
    ("# Title\n[a](#title) [b](#other)", "#other does not"),
    ("`scripts/gone`", "scripts/gone does not"),
    ("`scripts/test gone`", "the suite gone does not"),
]


@pytest.mark.parametrize(("text", "problem"), WRONG)
def test_a_wrong_page_fails(tmp_path, text, problem):
    assert problem in problems(tmp_path, text)


def test_rewriting_changes_only_the_outputs_that_are_wrong(tmp_path):
    def page(first, last):
        return fenced("console", f"$ seq 2\n{first}\n$ seq 9\n1\n…") + fenced("console", last)

    assert not problems(tmp_path, page("7", "$ echo a"), rewrite=True)
    assert (tmp_path / "page.md").read_text() == page("1\n2", "$ echo a\na")
