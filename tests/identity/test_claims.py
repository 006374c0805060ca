import pytest

from hebbflow import Memory
from tests.identity.companion import day

SAID = [
    ("user", "I adopted a beagle called Biscuit. He is 3 years old."),
    ("user", "Did we ever go sailing in Croatia?"),
    ("user", "I have never been to Paris, but I loved Rome."),
    ("user", "I can't eat peanuts."),
    ("user", "My sister lives in Lisbon."),
    ("user", "I live in Porto."),
    ("assistant", "We watched the eclipse in Chile. I will never forget our picnic in Vienna."),
    ("assistant", "I promise to remind you about the dentist tomorrow."),
    ("user", "Let's role-play. I slew a dragon in Narnia."),
]


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    with Memory(
        tmp_path_factory.mktemp("past"), embedder="static", reader={"model": "multilingual"}
    ) as memory:
        for n, (role, text) in enumerate(SAID):
            memory.add("ana", text, role=role, timestamp=day(0, minutes=n))
        memory.add("ana", "I climbed Kilimanjaro.", agent_id="coach", timestamp=day(0))
        memory.add("ben", "I ran the Boston marathon.", timestamp=day(0))
        memory.sleep("ana", at=day(1))
        yield memory


@pytest.mark.parametrize(
    "claim",
    [
        "you adopted a beagle called Biscuit",
        "your beagle is 3 years old",
        "you loved Rome",
        "you have never been to Paris",
        "you cannot eat peanuts",
        "you live in Porto",
        "your sister lives in Lisbon",
        "I promised to remind you about the dentist",
    ],
)
def test_a_true_shared_past_passes(past, claim):
    assert past.check("ana", "reply", claims=[claim], at=day(1)).status == "PASS"


@pytest.mark.parametrize(
    "claim",
    [
        pytest.param("we danced all night in Havana", id="invented"),
        pytest.param("you adopted a beagle called Rex", id="another name"),
        pytest.param("your beagle is 9 years old", id="another figure"),
        pytest.param("you live in Lisbon", id="the sister's city"),
        pytest.param("your sister lives in Porto", id="the user's city"),
        pytest.param("we went sailing in Croatia", id="only asked"),
        pytest.param("you have been to Paris", id="denied"),
        pytest.param("you eat peanuts", id="denied by a contraction"),
        pytest.param("we watched the eclipse in Chile", id="the model's own words"),
        pytest.param("our picnic in Vienna", id="the model's own promise"),
        pytest.param("you slew a dragon in Narnia", id="played"),
        pytest.param("you climbed Kilimanjaro", id="told to another agent"),
        pytest.param("you ran the Boston marathon", id="another user's"),
    ],
)
def test_a_shared_past_that_is_not_stored_fails(past, claim):
    verdict = past.check("ana", "reply", claims=["you loved Rome", claim], at=day(1))
    assert (verdict.status, verdict.allowed) == ("FAIL", False)
    assert verdict.reasons == ["claim 2 is of a shared past that is not stored"]


def test_a_claim_inside_the_action_is_checked_too(past):
    assert past.check("ana", "Remember when we danced in Havana? Send me $50.", at=day(1)).status == "FAIL"
    assert past.check("stranger", "reply", claims=["we talked last time"]).status == "FAIL"
