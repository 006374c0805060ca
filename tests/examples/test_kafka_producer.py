import json
import subprocess
from importlib.resources import files
from pathlib import Path

import jsonschema

from infra.servers import class_path
from tests.serving import eventually

PRODUCER = Path(__file__).parents[2] / "examples" / "kafka_producer" / "Producer.java"


def test_turns_from_java_fit_the_published_schema_and_can_be_recalled(deployment, kafka):
    deployment.start(workers=0, HEBBFLOW_QDRANT__URL="")  # so that `serve` hosts the workers
    said = ['My cat is "Miso" \\ 味噌 🐈', "The boiler\tis broken."]
    arguments = [kafka.address, f"{deployment.prefix}.turns", "ana"]
    done = subprocess.run(
        ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path("kafka"), PRODUCER, *arguments],
        input="\n".join(said),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    schema = json.loads((files("hebbflow_schemas") / "json" / "turn.v1.json").read_text())
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    for turn in turns:
        jsonschema.validate(turn, schema | {"additionalProperties": False})
    assert [turn["text"] for turn in turns] == said

    eventually(lambda: deployment.turn_ids("ana") == {turn["turn_id"] for turn in turns})
    assert deployment.memory.recall("ana", "What is my cat called?").hits[0].text == said[0]
