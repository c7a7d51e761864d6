import re
from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from manyways.wire.reply import Verdict
from manyways.wire.validation import FieldProblem, unknown_name
from manyways_service.records import ComponentFailed, OverBudget, Rollout, Runtime
from manyways_service.settings import Settings
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier
from manyways_service.verify.sql.databases import database_names, find_database
from manyways_service.verify.sql.execution import Limits, Outcome, Rule, execute, orders_its_rows

_LONGEST_QUERY = 20_000
_STATEMENT = r"(?:select|with|values|insert|update|delete|drop|create|alter|attach|pragma|replace|vacuum)\b"
_STARTS_A_STATEMENT = re.compile(rf"(?:\s|--[^\n]*\n|/\*[^*]*\*/)*{_STATEMENT}", re.IGNORECASE)
_UNFENCED = re.compile(r"(?:^|(?<=[:`{] )|(?<=[:`{])|(?<= is ))(?:SELECT\b|WITH\b|^select\b)", re.MULTILINE)
_LANGUAGE = re.compile(r"^\w*sql\w*\b", re.IGNORECASE)
_TAGGED = re.compile(r"<(answer|sql|solution)>", re.IGNORECASE)


class Sql(Verifier):
    """Runs the response's query and the reference on a read-only SQLite database, and compares the rows."""

    name: ClassVar[str] = "sql"

    database: str = Field(pattern=r"^\w[\w .-]{0,100}$")
    """The name of a database in the server's folder."""
    rule: Literal["bird", "spider"] = "bird"
    """bird compares sets of rows; spider compares multisets, and lists if the reference has ORDER BY."""

    def check(self, settings: Settings) -> None:
        if find_database(settings.sql_databases, self.database) is None:
            known = sorted(database_names(settings.sql_databases))
            raise FieldProblem("database", unknown_name("database", self.database, known)[:500])

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        expected, warnings = await self._expected(problem.references, runtime)
        queries = await runtime.compute(lambda: [_query(rollout) for rollout in problem.rollouts])
        verdicts: dict[str | None, Verdict] = {None: "no_answer"}
        for query in queries:
            if query is not None and query not in verdicts:
                try:
                    found = {
                        (rule, (await self._run(query, rule, runtime)).digest) for rule in dict(expected)
                    }
                    verdicts[query] = "correct" if found & expected else "wrong"
                except OverBudget:
                    verdicts[query] = "timeout"
        return Verification([verdicts[query] for query in queries], warnings=warnings, answers=queries)

    async def _expected(
        self, references: Sequence[str], runtime: Runtime
    ) -> tuple[set[tuple[Rule, bytes]], list[str]]:
        expected: set[tuple[Rule, bytes]] = set()
        warnings = []
        for reference in references:
            query = _last_fenced(reference) or reference
            rule: Rule = "set" if self.rule == "bird" else "list" if orders_its_rows(query) else "multiset"
            try:
                outcome = await self._run(query, rule, runtime)
            except OverBudget:
                outcome = Outcome(error="it is past sql_seconds, sql_rows or verify_memory_bytes")
            if outcome.error:
                warnings.append(f"The reference {reference[:60]!r} does not run: {outcome.error}.")
                continue
            expected.add((rule, outcome.digest))
            if not outcome.rows:
                warnings.append(f"The reference {reference[:60]!r} gives no rows, as any empty query does.")
        if not expected:
            raise BadReference(" ".join(warnings))
        return expected, warnings

    async def _run(self, query: str, rule: Rule, runtime: Runtime) -> Outcome:
        settings = runtime.settings
        database = await runtime.compute(find_database, settings.sql_databases, self.database)
        if database is None:
            raise ComponentFailed(f"the database {self.database!r} has gone")
        outcome = await runtime.isolated(
            execute, database, query, rule, Limits(settings.sql_seconds, settings.sql_rows)
        )
        if outcome.database_failed:
            raise ComponentFailed(f"the database {self.database!r} cannot be read ({outcome.error})")
        return outcome


def _query(rollout: Rollout) -> str | None:
    """From the last tag, else the last code block, else the reply's own text."""
    text = rollout.reply
    if tags := list(_TAGGED.finditer(text)):
        text, *closed = re.split(f"</{tags[-1][1]}>", text[tags[-1].end() :], maxsplit=1, flags=re.IGNORECASE)
        text = text if closed else ""
    if rollout.cut_off or text.count("```") % 2:
        return None
    if "```" in text:
        query = _last_fenced(text)
    elif _STARTS_A_STATEMENT.match(text) and not text.startswith("With "):
        query = text if tags else re.split(r"(?<=;)\s*\n\s*\n(?!\s*[A-Z]{4})", text)[0]
    elif rollout.answer and (rollout.marker == "box" or text.startswith("{")):
        query = re.sub(r"^\\text\w*\{(.*)\}$", r"\1", rollout.answer)
    else:
        start = _UNFENCED.search(text)
        query = re.split(r";|\n\s*\n|`(?:\W*$| [a-z])|\.$", text[start.start() :])[0] if start else ""
    return query.strip() if query.strip() and len(query) <= _LONGEST_QUERY else None


def _last_fenced(text: str) -> str:
    blocks = [_LANGUAGE.sub("", block) for block in text.split("```")[1::2]]
    statements = [block for block in blocks if _STARTS_A_STATEMENT.match(block)]
    queries = [
        block for block in statements if not block.lstrip().upper().startswith("CREATE")
    ]  # Not a schema.
    return (queries or statements or [""])[-1]
