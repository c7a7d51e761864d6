from support.groups import verdicts


def test_the_tolerance_is_a_parameter(scorer):
    for tolerance, expected in {0: ["wrong"] * 2, 0.01: ["correct", "wrong"], 0.05: ["correct"] * 2}.items():
        verifier = {"name": "quantity", "tolerance": tolerance}
        assert verdicts(scorer, "1 ft", "12.1 in", "12.5 in", "12 in", verifier=verifier) == [
            *expected,
            "correct",
        ]


def test_a_unit_can_be_required(scorer):
    verifier = {"name": "quantity", "require_unit": True}
    assert verdicts(scorer, "4 kg", "4", "2^2", "4 kg", verifier=verifier) == ["wrong", "wrong", "correct"]
