"""The page, /docs and the client behind nginx, under a path prefix."""

import pytest
from playwright.sync_api import expect

from neuroreel import Client, InvalidRequestError
from tests.servers import Nginx
from tests.service import serving

KEY = "key-of-ada-5b1f"
TOO_LARGE = b"x,y,label\n" + b"1,2,a\n" * 200_000


@pytest.fixture(scope="module")
def proxy(chromium, tmp_path_factory):
    with (
        serving(tmp_path_factory.mktemp("proxied"), api_keys=f"ada:{KEY}") as service,
        Nginx(service.url) as nginx,
    ):
        yield nginx.url


@pytest.fixture
def visitor(visit, proxy):
    visitor = visit(f"{proxy}/")
    visitor.page.evaluate("key => sessionStorage.setItem('key', key)", KEY)
    return visitor


def test_the_page_runs_a_job_and_every_address_keeps_the_prefix(visitor, proxy):
    def check_addresses():
        addresses = visitor.page.eval_on_selector_all(
            "[src], a[href]", "all => all.map(each => each.src ?? each.href)"
        )
        assert [each for each in addresses if not each.startswith((proxy, "blob:", "data:"))] == []

    check_addresses()
    visitor.click("Run")
    expect(visitor.page.get_by_role("link", name="warp.gif")).to_be_visible()
    assert f"'{proxy}/v1/jobs'" in visitor.copy("Copy as curl")
    visitor.go("History")
    expect(visitor.shown("img[src*=artifacts]").first).to_be_visible()
    check_addresses()


def test_the_page_explains_the_proxys_own_limit(visitor):
    message = visitor.page.evaluate("""async () => {
        const { upload } = await import("./web/service/api.js");
        return upload(new File([new Uint8Array(2 ** 21)], "large.csv")).catch(each => each.message);
    }""")
    assert "too large for a proxy" in message
    visitor.forgive(413)


def test_the_docs_load_and_call_the_service(visitor, proxy):
    visitor.find("link", "API docs").click()
    visitor.page.locator("#operations-service-check_health").click()
    with visitor.page.expect_response(f"{proxy}/healthz") as caught:
        visitor.click("Execute")
    assert caught.value.json() == {"status": "ok"}


def test_the_client_works_and_explains_the_proxys_own_limit(proxy):
    with Client(proxy, KEY) as client:
        job = client.run({"kind": "hopfield.recall", "outputs": ["states.npy"]})
        assert client.read(job, "states.npy").startswith(b"\x93NUMPY")
        small = client.upload(TOO_LARGE[:100])
        assert [*client.uploads()] == [client.get_upload(small.id)] == [small]
        with pytest.raises(InvalidRequestError, match="too large for a proxy"):
            client.upload(TOO_LARGE)
