"""Bounds on input."""

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    """Input past a limit is refused at once, with the limit's name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text_bytes: int = Field(256 * 1024, gt=0, description="Text in one turn.")
    question_bytes: int = Field(32 * 1024, gt=0, description="Text in one question.")
    metadata_bytes: int = Field(16 * 1024, gt=0, description="A turn's metadata, as JSON.")
    metadata_levels: int = Field(8, gt=0, description="Nesting in a turn's metadata.")
    id_characters: int = Field(256, gt=0, description="Any id or name.")
    request_turns: int = Field(1000, gt=0, description="Turns in one HTTP request.")
    request_bytes: int = Field(8 * 1024 * 1024, gt=0, description="The body of one HTTP request.")
