"""One check, and how a probe's failure becomes one."""

from collections.abc import Callable
from typing import ParamSpec

from pydantic import Field

from hebbflow_schemas.errors import HebbflowError
from hebbflow_schemas.results import Result

P = ParamSpec("P")


class Check(Result):
    name: str
    ok: bool
    detail: str
    mend: str | None = Field(None, description="What to do, for a fault.")


class Diagnosis(Result):
    ok: bool
    checks: list[Check]


class Fault(Exception):
    """A fault whose remedy is not its check's usual one."""

    def __init__(self, detail: str, mend: str) -> None:
        super().__init__(detail)
        self.mend = mend


def attempt(name: str, mend: str, probe: Callable[P, str], /, *args: P.args, **kwargs: P.kwargs) -> Check:
    """A probe says what it found, or raises. However it fails, the checks after it still run."""
    try:
        return Check(name=name, ok=True, detail=probe(*args, **kwargs))
    except Fault as fault:
        return Check(name=name, ok=False, detail=str(fault), mend=fault.mend)
    except (HebbflowError, OSError) as error:
        return Check(name=name, ok=False, detail=str(error), mend=mend)
    except Exception as error:  # a driver's message could quote a secret
        return Check(name=name, ok=False, detail=f"failed with {type(error).__name__}", mend=mend)
