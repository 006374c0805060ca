import pytest

from hebbflow import InvalidInput, Memory
from tests.identity.companion import day, text_of, without_recall_id

pytestmark = pytest.mark.usefixtures("multilingual")

MINDS = [{"user_id": "ana"}, {"user_id": "ana", "agent_id": "coach"}, {"user_id": "ben"}]
MINDS += [{"user_id": "ana", "tenant": "other"}]
WORDS = ["cello", "rowing", "pottery", "chess"]


def identity_of(memory, mind):
    return (
        memory.commitments(**mind, at=day(2)),
        memory.autobiography(**mind),
        memory.relationship(**mind),
        without_recall_id(memory.assemble(**mind, message="cello rowing pottery chess", at=day(2))),
    )


@pytest.fixture
def crowd(memory):
    for n, (mind, word) in enumerate(zip(MINDS, WORDS, strict=True), 1):
        memory.pin(**mind, text=f"You teach {word}.", kind="identity", at=day(0))
        memory.add(**mind, text=f"I started {word} lessons.", turn_id=word, timestamp=day(0))
        memory.add(**mind, text=f"I will remind you of {word} tomorrow.", role="assistant", timestamp=day(1))
        memory.impact(**mind, trust=n / 10, event_id="launch", at=day(1))
        memory.sleep(**mind, at=day(2))
    return memory


def test_no_user_agent_or_tenant_sees_anothers_identity(crowd):
    for n, (mind, word) in enumerate(zip(MINDS, WORDS, strict=True), 1):
        (promise,), (chapter,), bond, prompt = identity_of(crowd, mind)
        assert word in promise.text and word in chapter.text
        assert [shift.trust for shift in bond.history] == [pytest.approx(0.5 + 0.003 * n)]
        stored = text_of(prompt).removesuffix(" ".join(WORDS))
        assert [each for each in WORDS if each in stored] == [word]


def test_evidence_from_another_user_or_agent_is_refused(crowd):
    own = crowd.commitments("ana")[0].id
    before = identity_of(crowd, MINDS[0])
    for mind, theirs in zip(MINDS[1:], WORDS[1:], strict=True):
        for attempt, arguments in (
            (crowd.impact, {"trust": 1, "evidence": [theirs]}),
            (crowd.promise, {"text": "Call.", "evidence": [theirs]}),
            (crowd.resolve, {"commitment_id": own, "status": "kept", "evidence": [theirs]}),
            (crowd.resolve, {"commitment_id": crowd.commitments(**mind)[0].id, "status": "kept"}),
        ):
            with pytest.raises(InvalidInput, match="not one of this user's"):
                attempt("ana", **arguments, at=day(2))
        assert crowd.check("ana", "send", evidence=[theirs], at=day(2)).status == "FAIL"
    assert crowd.check("ana", "send", evidence=["cello"], at=day(2)).status == "PASS"
    assert identity_of(crowd, MINDS[0]) == before


@pytest.mark.parametrize(("agent_id", "erased"), [(None, [0, 1]), ("coach", [1])])
def test_identity_is_erased_and_rebuilt_with_the_journal(crowd, agent_id, erased):
    blank = identity_of(crowd, {"user_id": "nobody"})
    expected = [blank if n in erased else identity_of(crowd, mind) for n, mind in enumerate(MINDS)]
    crowd.erase("ana", agent_id=agent_id)
    assert [identity_of(crowd, mind) for mind in MINDS] == expected
    crowd.rebuild()
    assert [identity_of(crowd, mind) for mind in MINDS] == expected
    assert {crowd.check(**mind, action="send", at=day(2)).status for mind in MINDS} == {"PASS"}


def test_three_silent_years_of_sleep_and_a_rebuild_leave_the_identity_whole(folder):
    facts = ["My name is Ana.", "I am allergic to penicillin."]
    turning_points = ["I got engaged to Rui!", "My father died and I am devastated."]
    promise = "I promise to ask you about the wedding next time."
    texts = [*facts, *turning_points, *(f"The bus was {n} minutes late." for n in range(40))]
    with Memory(folder, forgetting={"budget": 5, "derived_budget": 1}) as memory:
        memory.pin("ana", "You are Mira.", kind="identity", at=day(0))
        memory.add_turns({"user_id": "ana", "text": t, "timestamp": day(n)} for n, t in enumerate(texts))
        memory.add("ana", promise, role="assistant", timestamp=day(2, minutes=1))
        bond = memory.impact("ana", affection=1, at=day(3))
        for month in range(2, 39):
            memory.sleep("ana", at=day(30 * month))
        assert len(list(memory.memories("ana", archived=True))) >= 39
        digest = memory.digest("ana")
    with Memory(folder) as memory:
        memory.rebuild()
        prompt = memory.assemble("ana", "Hello again!", conversation_id="return", at=day(43 + 1096))
        for part in ("You are Mira.", promise, *facts, *turning_points):
            assert part in prompt.messages[0]["content"]
        assert "Days since the last message: 1096." in prompt.messages[-1]["content"]
        assert (memory.digest("ana"), memory.relationship("ana")) == (digest, bond)
        assert memory.check("ana", "send", at=day(1139)).status == "WARN"
        memory.add("ana", "Hello again!", timestamp=day(1139))
        assert memory.check("ana", "reply", claims=["you got engaged to Rui"], at=day(1139)).status == "PASS"
