"""A LangGraph bot with a node that recalls before the model and one that remembers after it.

OPENAI_API_KEY=... python examples/langgraph_bot.py ana
"""

import asyncio
import os
import sys
from typing import Any, NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from openai import AsyncOpenAI

from hebbflow import AsyncMemory


class State(TypedDict):
    user: str
    message: str
    history: NotRequired[str]
    reply: NotRequired[str]


def build_graph(memory: AsyncMemory, client: AsyncOpenAI) -> Any:
    async def recall(state: State) -> dict[str, str]:
        return {"history": (await memory.recall(state["user"], state["message"])).context}

    async def respond(state: State) -> dict[str, str]:
        answer = await client.chat.completions.create(
            model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini"),
            messages=[
                {"role": "system", "content": f"You are a helpful assistant.\n\n{state['history']}"},
                {"role": "user", "content": state["message"]},
            ],
        )
        return {"reply": answer.choices[0].message.content or ""}

    async def remember(state: State) -> None:
        await memory.add(state["user"], state["message"])
        await memory.add(state["user"], state["reply"], role="assistant")

    return StateGraph(State).add_sequence([recall, respond, remember]).add_edge(START, "recall").compile()


async def main(user: str) -> None:
    async with AsyncMemory() as memory, AsyncOpenAI() as client:
        graph = build_graph(memory, client)
        for message in filter(None, map(str.strip, sys.stdin)):
            state = await graph.ainvoke({"user": user, "message": message})
            print(state["reply"], flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
