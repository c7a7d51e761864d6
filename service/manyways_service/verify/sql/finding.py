"""Finding the query in a reply, in time linear in its length. Runs in a worker."""

import re
import sqlite3
from collections import deque
from contextlib import closing
from itertools import islice

from manyways_service.verify.sql.tokens import COMMENT, QUOTED, first_word, with_comparisons_joined

_LONGEST_QUERY = 20_000
_MOST_STARTS = 32
_MOST_CUTS = 3
_STATEMENTS = "select with values insert update delete drop create alter attach pragma replace vacuum".split()
_STATEMENT = "|".join(_STATEMENTS)
_CLAUSES = "from|where|and|or|on|join|inner|left|group|order|having|limit|union|except|intersect|select"
_LANGUAGE = re.compile(r"\A(?=\w{0,12}sql)\w+", re.IGNORECASE)
_TAG = re.compile(r"<(answer|sql|solution)>", re.IGNORECASE)
_START = re.compile(
    rf"^[ \t]*+(?P<on_its_line>(?i:{_STATEMENT})\b)"
    r"|(?:(?<=[:`{.*] )|(?<=[:`{*])|(?<=\*/ )|(?<= is )|(?<= use ))(?P<inline>(?i:select|with)\b)",
    re.MULTILINE,
)
_PROSE_LINE = re.compile(
    rf"\n(?!(?i:{_CLAUSES})\b)(?:[A-Z][a-z']*+(?::|,? [A-Za-z])|[a-z]++ [a-z]++ [a-z]|[*#]{{2}}|[^\x00-\x7f])"
)
_BODY = re.compile(
    rf"(?:{COMMENT}|{QUOTED}|(?<![\w)'\"%*;])`[^`\n]++`"
    rf"|;(?:\s|{COMMENT})*+(?=(?:{_STATEMENT.upper()})\b)"  # A second statement belongs to the answer.
    r"|\.(?=\S)|[^;`.])*+"
)


def find_query(reply: str, marked: str | None) -> str | None:
    """From the last tag, else the last code block, else the `marked` answer, else the reply's own text."""
    if tags := deque(_TAG.finditer(reply), maxlen=1):
        reply, *closed = re.split(f"</{tags[0][1]}>", reply[tags[0].end() :], maxsplit=1, flags=re.IGNORECASE)
        if not closed:
            return None
    if marked:
        marked = re.sub(r"\A\\text\w*+\{(.*)\}\Z", r"\1", marked, flags=re.DOTALL)
    if "```" in reply:
        query = "" if reply.count("```") % 2 else last_fenced(reply)
    elif tags and _is_one_statement(reply):
        query = reply
    else:
        query = marked if marked and first_word(marked) in _STATEMENTS else _unfenced(reply)
    return query.strip() if 0 < len(query.strip()) <= _LONGEST_QUERY else None


def last_fenced(text: str) -> str:
    blocks = [_LANGUAGE.sub("", block) for block in text.split("```")[1::2]]
    statements = [block for block in blocks if first_word(block) in _STATEMENTS]
    queries = [block for block in statements if first_word(block) != "create"]  # Not a schema.
    return (queries or statements or [""])[-1]


def _unfenced(text: str) -> str:
    """The last statement that begins a line, else the last within a line, else one that does not parse."""
    found: dict[str | None, str] = {}
    end = 0
    for start in deque(_START.finditer(text), maxlen=_MOST_STARTS):
        at = start.start(start.lastindex or 0)
        line = text[max(at - 200, 0) : at].rpartition("\n")[2]
        if at < end or "--" in line or not (body := _BODY.match(text, at, at + _LONGEST_QUERY + 1)):
            continue
        # "Select the cheap items" is prose. "SELECT" is a query, even if a faulty one.
        in_capitals = start[start.lastindex or 0].isupper()
        statement = _before_prose(body[0])
        has_from = start.lastgroup == "on_its_line" and "from" in body[0].lower().split()
        if statement or (in_capitals and has_from):
            found[start.lastgroup] = statement or body[0]
            end = at + len(statement or _PROSE_LINE.split(body[0], maxsplit=1)[0])
        elif in_capitals:
            found["faulty"] = body[0]
    return found.get("on_its_line") or found.get("inline") or found.get("faulty", "")


def _before_prose(text: str) -> str | None:
    """A line that looks like prose may still be SQL, so the text is cut there only if it has to be."""
    cuts = [line.start() for line in islice(_PROSE_LINE.finditer(text), _MOST_CUTS)]
    return next((text[:cut] for cut in [len(text), *reversed(cuts)] if _is_one_statement(text[:cut])), None)


def _is_one_statement(text: str) -> bool:
    """By SQLite's own grammar. The authoriser is asked only about what has parsed, and lets nothing run."""
    if len(text) > _LONGEST_QUERY or first_word(text) not in _STATEMENTS:
        return False
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action == sqlite3.SQLITE_SELECT else sqlite3.SQLITE_DENY
        )
        try:
            connection.execute(f"EXPLAIN {with_comparisons_joined(text)}")
        except (sqlite3.Error, ValueError) as error:
            return str(error).startswith(("no such", "not authorized"))
    return True
