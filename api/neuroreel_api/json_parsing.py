"""Parsing a request's body as JSON, with a clear message for each kind of mistake."""

import json
from typing import Any

from neuroreel_api.problems import Refusal
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.strict_json import TOO_DEEP, check_json, mark_repeats


def parse(body: bytes) -> Any:
    try:
        document = json.loads(body, object_pairs_hook=mark_repeats)
        check_json(document)
    except InputError as error:
        raise Refusal.at(error.pointer, str(error)) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Refusal(400, f"The body is not JSON. {error.msg}: {place}.") from None
    except UnicodeDecodeError as error:
        raise Refusal(400, f"The body is not UTF-8 at byte {error.start}.") from None
    except ValueError:
        raise Refusal.at("", "A number has thousands of digits. Send a smaller one.") from None
    except RecursionError:
        raise Refusal.at("", TOO_DEEP) from None
    return document
