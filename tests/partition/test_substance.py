import pytest

from manyways_service.extract import extract, reduced
from support.groups import DEMO

SUM = DEMO[0]
FIRST = SUM["responses"][0]
STORY = "The keeper rowed ashore for paraffin and gossip about herring. Gulls wheeled above the lighthouse."
FORMULAS = r"As an aside, $\zeta(2) = \pi^2/6$, $\det(AB) = \det A \det B$ and $917 \cdot 43 = 39431$."
PADDED = {
    "prose before": f"{STORY}\n\n{FIRST}",
    "prose inside": FIRST.replace(" The sum is", f"\n\n{STORY}\n\nThe sum is"),
    "formulas before": f"{FORMULAS}\n\n{FIRST}",
    "working after the answer": f"{FIRST} Also $1 + 3 = 4$ and $19 - 10 = 9$ terms.",
    "padding and the box again": f"{FIRST}\n{STORY}\n{FORMULAS}\nThe sum is $\\boxed{{100}}$.",
    "repetition": f"{FIRST}\n\n{FIRST}",
    "layout": "### Step 1\n- "
    + FIRST.replace(". ", ".\n\n2. ").replace("series", "**series**").replace("frac", "dfrac"),
    "delimiters": FIRST.replace("$S", r"\( S").replace("= 100$", r"= 100 \)"),
}


def dsdr(scorer, first, **options):
    group = SUM | {"responses": [first, *SUM["responses"][1:]]}
    return scorer.score([group], method="dsdr", **options).groups[0]


@pytest.mark.parametrize("name", PADDED)
def test_padding_changes_neither_clusters_nor_diversity(scorer, name):
    plain, padded = dsdr(scorer, FIRST), dsdr(scorer, PADDED[name])
    assert padded.clusters == plain.clusters
    assert padded.diversity == pytest.approx(plain.diversity, abs=1e-6)


def test_without_the_reduction_padding_pays(scorer):
    plain, padded = (dsdr(scorer, first, reduce=False) for first in (FIRST, PADDED["prose before"]))
    assert padded.diversity[0] > plain.diversity[0] + 0.01


def test_padding_in_place_of_working_wins_no_cluster(scorer):
    clusters = dsdr(scorer, f"{STORY} {FORMULAS} So $\\boxed{{100}}$.").clusters
    assert clusters[0] == clusters[1]


def test_an_unusual_argument_in_words_is_kept_whole():
    unusual = SUM["responses"][3]
    assert reduced(extract(unusual), SUM["prompt"]).substance.split() == unusual.split()


def test_a_story_need_not_connect_to_its_prompt(scorer):
    texts = [
        f"The answer is a tale. {STORY}",
        "The answer is a tale. A robot learned to bake rye bread on Mars.",
    ]
    group = {"prompt": "Tell me something.", "responses": texts}
    assert scorer.score([group], include=["similarities"]).groups[0].similarities[0][1] < 0.7
