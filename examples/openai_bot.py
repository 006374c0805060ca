"""A chat bot on the OpenAI SDK that remembers between runs. Five lines of it are hebbflow's.

OPENAI_API_KEY=... python examples/openai_bot.py ana
"""

import os
import sys

from openai import OpenAI

from hebbflow import Memory


def main(user: str) -> None:
    client, model = OpenAI(), os.environ.get("OPENAI_MODEL", "gpt-4o-mini")
    with Memory() as memory:
        for message in filter(None, map(str.strip, sys.stdin)):
            history = memory.recall(user, message).context
            memory.add(user, message)
            answer = client.chat.completions.create(
                model=model,
                messages=[
                    {"role": "system", "content": f"You are a helpful assistant.\n\n{history}"},
                    {"role": "user", "content": message},
                ],
            )
            reply = answer.choices[0].message.content or ""
            memory.add(user, reply, role="assistant")
            print(reply, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
