"""Runs the Python blocks of one page. Each request, and each answer, is a line of JSON."""

import contextlib
import doctest
import io
import json
import os
import sys
import traceback

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # What a library writes by itself must not pass for an answer.
names = {"__name__": "__main__"}

for request in sys.stdin:
    page, line, language, code = json.loads(request)
    passed = False
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            if language == "pycon":
                test = doctest.DocTestParser().get_doctest(code, names, page, page, line)
                runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
                results = runner.run(test, clear_globs=False)
                names, passed = test.globs, results.attempted > 0 and results.failed == 0
            else:
                exec(compile("\n" * line + code, page, "exec"), names)  # noqa: S102
                passed = True
        except Exception:  # noqa: BLE001
            traceback.print_exc(file=printed)
    print(json.dumps([passed, printed.getvalue()]), file=answers, flush=True)
