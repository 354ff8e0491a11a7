"""The library's messages name keywords. On the command line they must name options."""

import ast
import re

_FLAGS = {"width": "bin-width", "n_jobs": "jobs", "rng": "seed", "n_resamples": "resamples"}
_KEYWORDS = (
    "variables|drop|counts|weights|probabilities|groups|rows|missing|na_values|case|header|skip|sep|decimal|"
    "encoding|key|unit_axis|trial_axis|start|stop|max_count|trials|columns|z|quantiles|order|"
    "method|device|pseudocount|max_atom_size|alpha|confidence|folds|" + "|".join(_FLAGS)
)
_SETTING = re.compile(
    rf"(?<![\w'-])({_KEYWORDS})=('[^']*'|\[[^\]]*\]|-?\d+(?:\.\d+)?|True|False|None|(?![\w.]\w))"
)
_PHRASES = {
    r", in gi\.Distribution\.from_samples or gi\.read": "",
    r"gi\.Distribution\.from_samples\(samples, (.*?)\),": r"\1,",
    r"\(gi\.discretise\)": "(--z or --quantiles; for spike times, --bin-width)",
    r"(?<=[Ll]eave them out)": " (--drop)",
    r"pass them as DataFrame columns of dtype 'category'": "give --discrete",
    r"transform=lambda frame: frame\.astype\('category'\)": "--discrete",
    r"gi\.learn_graph finds one": "without --graph, one is learned",
    r"let `?(gi\.)?learn_graph`? find": "leave out --graph to learn",
    r"Use gi\.cross_validate with the search itself; if": "If",
    r"delete graph\.graph\['learned'\]": "save it and give it as --graph with --new-data",
    r"a table of probabilities, use Distribution\.from_table": "shares, give --probabilities",
    r" For a table with one axis a variable, use gi\.\S+": "",
    r"gi\.cross_validate": "--folds",
    r"trials=range\((\d+), (\d+) \+ 1\)": r"--trials \1..\2",
    r"budget=gi\.Budget\(.*?\)": "--budget",
}


def for_the_shell(message: str) -> str:
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    message = re.sub(rf"^({_KEYWORDS})(?= must )", r"\1=", message)
    return _SETTING.sub(_as_option, message)


def _as_option(setting: re.Match[str]) -> str:
    keyword, text = setting.groups()
    flag = _FLAGS.get(keyword, keyword).replace("_", "-")
    try:
        value = ast.literal_eval(text or "True")
    except (ValueError, SyntaxError):
        return f"--{flag} {text}"
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, list):
        flag, value = "skip-lines" if flag == "skip" else flag, ",".join(map(str, value))
    word = "none" if value is None else str(value)
    if not re.fullmatch(r"[\w.,/+-]+", word):
        word = f'"{word}"'
    return f"--{flag}{'=' if word.startswith('-') else ' '}{word}"
