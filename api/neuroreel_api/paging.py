"""Listings that come a page at a time."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field

from neuroreel_api.authentication import Owner
from neuroreel_api.problems import Cause, Refusal
from neuroreel_engine.errors import InputError

Listing = TypeVar("Listing")


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=50, ge=1, le=1000)
    cursor: str | None = Field(default=None, description="The `next_cursor` of the last page.")

    async def read(self, owner: Owner, list_items: Callable[..., Listing]) -> Listing:
        try:
            return await owner.call(list_items, **self.model_dump())
        except InputError as error:
            raise Refusal.because([Cause(parameter="cursor", detail=str(error))]) from None
