import math_verify

from support.groups import verdicts

REPLIES = [r"\boxed{\frac{10}{2}}", "The answer is not 5", "We tried 4 and then 5", "It is 6.", "No idea."]


def test_verdicts_are_the_librarys_own_faults_included(scorer):
    expected = [math_verify.verify(math_verify.parse("$5$"), math_verify.parse(reply)) for reply in REPLIES]
    scored = scorer.score([{"reference": 5, "responses": REPLIES}], verifier="math-verify").groups[0]
    assert scored.correct == expected == [True, True, True, False, False]
    assert scored.verdicts[-1] == "no_answer"


def test_an_answer_that_hangs_the_library_affects_no_other(scorer):
    verifier = {"name": "math-verify", "seconds": 2}
    assert verdicts(scorer, "12", "7^{7^{7^{7}}}", "12", verifier=verifier) == ["timeout", "correct"]
