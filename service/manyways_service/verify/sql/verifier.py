import logging
from collections.abc import Sequence
from typing import ClassVar, Literal, TypeVar

from pydantic import Field

from manyways.concurrency import gather_or_cancel
from manyways.wire.reply import Verdict
from manyways.wire.validation import FieldProblem, unknown_name
from manyways_service.records import CallFailed, ComponentFailed, OverBudget, Rollout, Runtime
from manyways_service.settings import Settings
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier
from manyways_service.verify.sql.databases import database_names, find_database, find_suite
from manyways_service.verify.sql.execution import DatabaseFailed
from manyways_service.verify.sql.finding import find_query
from manyways_service.verify.sql.judging import Expectation, Setup, Unusable, expect, meets

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")


class Sql(Verifier):
    """Runs the response's query and the reference on a read-only SQLite database, and compares the rows."""

    name: ClassVar[str] = "sql"

    database: str = Field(pattern=r"^\w[\w .-]{0,100}$")
    """The name of a database in the server's folder."""
    rule: Literal["bird", "spider"] = "bird"
    """bird compares sets of rows; spider compares multisets, and lists if the reference has ORDER BY."""
    keep_distinct: bool = True
    """If false, DISTINCT is taken out of both queries, as Spider's script does by default."""

    def check(self, settings: Settings) -> None:
        if find_database(settings.sql_databases, self.database) is None:
            known = sorted(database_names(settings.sql_databases))
            raise FieldProblem("database", unknown_name("database", self.database, known)[:500])

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        setup = await runtime.compute(self._setup, runtime.settings)
        expected, warnings = await self._expected(problem.references, setup, runtime)
        found = await gather_or_cancel(_find(rollout, runtime) for rollout in problem.rollouts)
        queries = [query if isinstance(query, str) else None for query in found]
        distinct = [query for query in dict.fromkeys(queries) if query is not None]
        judged = await gather_or_cancel(self._judge(query, expected, setup, runtime) for query in distinct)
        by_query: dict[str | None, Verdict | CallFailed] = {None: "no_answer"}
        by_query.update(zip(distinct, judged, strict=True))
        verdicts: list[Verdict] = []
        for at, query in enumerate(found):
            outcome = query if isinstance(query, Exception) else by_query[query]
            if isinstance(outcome, CallFailed):  # No text that a policy writes may stop its training.
                logger.error("The verifier %r failed on an answer", self.name, exc_info=outcome)
                warnings.append(f"responses[{at}] met a bug in the verifier, and is unchecked.")
            verdicts.append("timeout" if isinstance(outcome, Exception) else outcome)
        return Verification(verdicts, warnings=warnings, answers=queries)

    def _setup(self, settings: Settings) -> Setup:
        if not (suite := find_suite(settings.sql_databases, self.database)):
            raise ComponentFailed(f"the database {self.database!r} has gone")
        return Setup(
            suite if self.rule == "spider" else suite[:1],
            self.rule,
            self.keep_distinct,
            settings.sql_base_seconds,
            settings.sql_seconds,
            settings.sql_rows,
        )

    async def _expected(
        self, references: Sequence[str], setup: Setup, runtime: Runtime
    ) -> tuple[list[Expectation], list[str]]:
        references = list(dict.fromkeys(references))
        found = await gather_or_cancel(self._expect(reference, setup, runtime) for reference in references)
        warnings = [
            f"The reference {reference[:60]!r} {own.cause}."
            for reference, own in zip(references, found, strict=True)
            if isinstance(own, Unusable)
        ]
        if not (expected := [own for own in found if isinstance(own, Expectation)]):
            raise BadReference(" ".join(warnings))
        return expected, warnings

    async def _expect(self, reference: str, setup: Setup, runtime: Runtime) -> Expectation | Unusable:
        try:
            return self._unless_failed(await runtime.isolated(expect, reference, setup))
        except OverBudget:
            return Unusable("does not run: it is past half of sql_seconds, sql_rows or verify_memory_bytes")
        except CallFailed:
            logger.exception("The verifier %r failed on a reference", self.name)
            return Unusable("met a bug in the verifier")

    async def _judge(
        self, query: str, expected: list[Expectation], setup: Setup, runtime: Runtime
    ) -> Verdict | CallFailed:
        verdict: Verdict | CallFailed = "wrong"
        for expectation in expected:
            try:
                if self._unless_failed(await runtime.isolated(meets, query, expectation, setup)):
                    return "correct"
            except OverBudget:
                verdict = "timeout"
            except CallFailed as bug:
                verdict = bug
        return verdict

    def _unless_failed(self, outcome: Outcome | DatabaseFailed) -> Outcome:
        if isinstance(outcome, DatabaseFailed):
            raise ComponentFailed(f"the database {self.database!r} cannot be read ({outcome})")
        return outcome


async def _find(rollout: Rollout, runtime: Runtime) -> str | OverBudget | CallFailed | None:
    if rollout.cut_off:
        return None
    is_marked = rollout.marker == "box" or rollout.reply.startswith("{")
    try:
        return await runtime.isolated(find_query, rollout.reply, rollout.answer if is_marked else None)
    except (OverBudget, CallFailed) as failure:
        return failure
