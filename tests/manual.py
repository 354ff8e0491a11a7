"""Running a page of the manual, and checking the numbers and the output that it shows.

A line `expression  # 0.2688 bits` must give that number, to the digits shown. A `text` block that
directly follows a `python` block must be what that block prints.
"""

import ast
import contextlib
import io
import re

NUMBER = r"[-−]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.DOTALL | re.M)


def examples(page):
    """Each block of code, with the output shown beneath it or else an empty string."""
    return EXAMPLE.findall(page.read_text("utf-8"))


def run(code, namespace, name):
    """Run a block, check the numbers in its comments, and return what it prints."""
    lines, printed = code.splitlines(), io.StringIO()
    for statement in ast.parse(code, name).body:
        comment = lines[statement.end_lineno - 1].encode()[statement.end_col_offset :].decode()
        shown = re.match(rf"\s*# ({NUMBER})(?!\w|\.\d)", comment)
        with contextlib.redirect_stdout(printed):
            if shown and isinstance(statement, ast.Expr):
                value = eval(compile(ast.Expression(statement.value), name, "eval"), namespace)
                assert agrees(float(value), shown[1]), f"{ast.unparse(statement)} gives {value}"
            else:
                exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    return printed.getvalue()


def as_number(text):
    return float(text.replace("−", "-").replace(",", ""))


def agrees(value, shown):
    """Whether a value is the number shown, to within one unit in its last decimal place."""
    digits, _, exponent = shown.partition("e")
    decimals = len(digits.partition(".")[2])
    unit = 10.0 ** (int(exponent or 0) - decimals) if decimals or exponent else 0.5
    return abs(value - as_number(shown)) <= unit * 1.001


def same_output(printed, shown):
    """Whether two outputs have the same words, and numbers that agree to the digits shown."""
    if re.sub(NUMBER, "0", printed).split() != re.sub(NUMBER, "0", shown).split():
        return False
    pairs = zip(re.findall(NUMBER, printed), re.findall(NUMBER, shown), strict=True)
    return all(agrees(as_number(found), expected) for found, expected in pairs)
