import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs/identity.md"


def test_the_manuals_examples_run(multilingual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)
    assert examples
    exec("\n".join(examples), {})
