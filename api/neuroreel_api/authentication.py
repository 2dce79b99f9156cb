"""Finding the owner of a request from its API key."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from secrets import compare_digest
from typing import Annotated, Concatenate, ParamSpec, TypeVar

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from neuroreel_api.problems import Refusal
from neuroreel_api.threads import in_storage_thread
from neuroreel_workers.settings import LOCAL_OWNER
from neuroreel_workers.store.backends import Backends

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BEARER = HTTPBearer(
    scheme_name="key",
    description="One of the operator's `NEUROREEL_API_KEYS`. A service without keys needs none.",
    auto_error=False,
)


@dataclass(frozen=True)
class Owner:
    """The owner of a request, with access to their own records only."""

    backends: Backends
    name: str

    async def call(
        self,
        action: Callable[Concatenate[Backends, str, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call a blocking function of the store in a thread, for this owner."""
        return await run_in_threadpool(action, self.backends, self.name, *args, **kwargs)

    async def call_with_storage(
        self,
        action: Callable[Concatenate[Backends, str, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """The same, for a function that uses the storage."""
        return await in_storage_thread(partial(action, self.backends, self.name, *args, **kwargs))


# FastAPI would run a plain function in a thread.
async def _backends(request: Request) -> Backends:
    backends: Backends = request.app.state.backends
    return backends


AppBackends = Annotated[Backends, Depends(_backends)]


async def identify(
    backends: AppBackends, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(BEARER)]
) -> Owner:
    keys = backends.settings.api_keys
    if not keys:
        return Owner(backends, LOCAL_OWNER)
    if sent is None:
        raise Refusal(401, 'This service needs a key. Send it as "Authorization: Bearer KEY".')
    for owner, key in keys:
        # Starlette decodes headers as Latin-1, so this gives back the bytes that were sent.
        if compare_digest(sent.credentials.encode("latin-1"), key.get_secret_value().encode()):
            return Owner(backends, owner)
    raise Refusal(401, "This key is not known. Ask the operator for one.")


Caller = Annotated[Owner, Depends(identify)]
