"""Replays a `console` block, and compares what is printed with what the page shows."""

import re

# What differs from run to run: durations, and readings of the clock.
_VARIES = re.compile(r"\d+\.\d+(?= seconds)|\b1[7-9]\d{11}\b|\b20[2-9]\d-\d\d-\d\dT[\d:.]+")
_PROMPT = re.compile(r"(?m)^(\$|hblite>) ((?:.*\\\n)*.*)\n")


def _plain(text):
    return _VARIES.sub("#", re.sub(r"(?m)^Took .*\n| +$", "", text))


def agreed(shown, printed):
    """Returns `shown` if it is true to `printed`, and otherwise what the page should show.

    `…` stands for any part of a line, or on a line of its own for any lines.
    """
    pattern = re.escape(_plain(shown))
    pattern = re.sub(r"(?m)^…\\\n", r"(?:.*\\n)*", pattern).replace("…", ".*")
    return shown if re.fullmatch(pattern, _plain(printed)) else re.sub(r"(?m) +$", "", printed)


def replay(terminal, text):
    """Returns the block as it should be. Text before the first prompt is dropped from it."""
    _, *parts = _PROMPT.split(text)
    transcript = ""
    for prompt, line, shown in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if prompt == "hblite>":
            printed = terminal.statement(line)
        elif re.match(r"(hblite|scripts/run) shell\b[^<|]*$", line) and not shown:
            printed = terminal.open_shell(line) or ""
        else:
            printed = terminal.command(line)
        transcript += f"{prompt} {line}\n{agreed(shown, printed)}"
    return transcript
