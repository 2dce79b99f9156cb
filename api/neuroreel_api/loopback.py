"""A service without API keys may listen only on a loopback address."""

from ipaddress import ip_address

from neuroreel_workers.errors import SetupError
from neuroreel_workers.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refuse_open_service(settings: Settings) -> None:
    if not settings.api_keys and not is_loopback(settings.host):
        raise SetupError(
            f'Listening on "{settings.host}" without keys would let anyone on the network use the '
            "service. Set NEUROREEL_API_KEYS=owner:key, or listen on 127.0.0.1."
        )
