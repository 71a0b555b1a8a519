"""A workspace, and what its application asks of the API."""

from typing import Any

from harness import Json, bearer, call, wait_until

EVERY_SCOPE = ["send", "read", "manage"]


class Tenant:
    def __init__(self, stack: Json) -> None:
        self.url, staff = stack["api_url"], bearer(stack["tokens"]["admin"])
        call("PUT", f"{self.url}/v1/hq/workspaces/shop", staff, {"name": "Shop"})
        self.key = bearer(call("POST", f"{self.url}/v1/hq/workspaces/shop/keys", staff, {"scopes": EVERY_SCOPE})["key"])

    def call(self, method: str, path: str, body: object = None) -> Any:
        return call(method, self.url + path, self.key, body)

    def send(self, destination: str) -> str:
        accepted = self.call("POST", "/v1/notifications", {"to": [{"destination": destination}], "text": "Hi"})
        return str(accepted["deliveries"][0]["id"])

    def until(self, record: str, state: str, attempts: int) -> None:
        path = f"/v1/{'obligations' if record.startswith('obl') else 'deliveries'}/{record}"
        wait_until(
            lambda: self.call("GET", path),
            f"{record} is {state}",
            lambda it: (it["state"], len(it["attempts"])) == (state, attempts),
        )
