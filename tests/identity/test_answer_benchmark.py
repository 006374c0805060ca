import json

import pytest

from benchmarks import answers
from tests.identity.companion import day
from tests.stand_ins.openai import OpenAIStandIn


def test_token_f1_ignores_case_punctuation_and_articles():
    assert answers.token_f1("The Beagle!", "a beagle") == 1
    assert answers.token_f1("beagle beagle", "beagle") == pytest.approx(2 / 3)
    assert answers.token_f1("", "beagle") == 0


def test_the_report_compares_both_prompts_and_says_what_was_truncated(tmp_path, capsys):
    texts = ["My locker code is 4711.", *(f"Remark number {n}." for n in range(30))]
    turns = [
        {"user_id": "ana", "turn_id": f"t{n}", "text": text, "timestamp": day(n).isoformat()}
        for n, text in enumerate(texts)
    ]
    question = {"user_id": "ana", "question": "What is my locker code?", "asked_at": day(40).isoformat()}
    question |= {"kind": "fact", "evidence": ["t0"], "answer": 4711}
    (tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
    (tmp_path / "questions.jsonl").write_text(json.dumps(question))
    with OpenAIStandIn(lambda body: "4711" if "4711" in str(body) else "No idea") as model:
        answers.main([str(tmp_path), "--url", model.url, "--model", "scripted", "--history-tokens", "50"])
    report = capsys.readouterr().out
    assert "| fact | 1 | 1.000 | 0.000 | 15 | 15 |" in report
    assert "latest 5 of 31 turns" in report and "for 0 of 1 questions" in report
