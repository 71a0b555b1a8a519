"""The commands of docs/restoring.md, run on the stand-in against a stack that has work open."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from checkout import Checkout, command_blocks
from standardwebhooks import Webhook
from tenant import Tenant

from harness import PROJECT, Json, Reply, Request, Server, dev_stack, fetch, wait_until
from standin import adapt
from standin.aws import Aws

# The old stack is the one that `rhythm dev` deploys, which saves a deploy. The new one takes its name.
STACK_NAME = "rhythm-dev"
# A first retry is an hour away, so only the restore can bring one.
PARAMETERS = ["AllowPrivateDestinations=true", "BackoffBaseSeconds=3600"]


def on_this_stack(page: str) -> list[str]:
    blocks = command_blocks((PROJECT / page).read_text())
    return [block.replace("--stack-name rhythm", f"--stack-name {STACK_NAME}") for block in blocks]


class Manual:
    """Its steps share one shell's variables, and nobody is there to answer a prompt."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.note, self.go_back, replace, self.requeue = on_this_stack("docs/restoring.md")
        deploy = f"sam deploy --stack-name {STACK_NAME} --parameter-overrides {' '.join(PARAMETERS)}"
        self.replace = (
            replace.replace("sam delete", f"sam delete --stack-name {STACK_NAME} --no-prompts")
            .replace("sam build\n", "")
            .replace("sam deploy --parameter-overrides", deploy)
        )
        deploying = "".join(on_this_stack("docs/deploying.md"))
        self._output = re.findall(r"output\(\) \{.*?\n\}\n", deploying, flags=re.DOTALL)[0]
        self._variables = ""

    def follow(self, *steps: str) -> str:
        show = "\necho; echo RECORDS=$RECORDS WORK=$WORK WAKE=$WAKE KEY=$KEY"
        printed = self.checkout.run(self._output + self._variables + "".join(steps) + show)
        self._variables = printed.splitlines(keepends=True)[-1]
        return printed


@pytest.fixture
def old(tmp_path: Path) -> Iterator[Json]:
    options = [f"--set={parameter}" for parameter in PARAMETERS]
    with dev_stack(tmp_path / "stack", "--empty", "--no-schedules", *options) as stack:
        yield stack


def test_a_restored_stack_lists_old_records_signs_with_old_secrets_and_finishes_open_work(
    old: Json, tmp_path: Path
) -> None:
    aws, tenant = Aws(old["aws_endpoint"]), Tenant(old)
    checkout = Checkout(tmp_path, aws)
    checkout.build()
    manual = Manual(checkout)
    failing = {"/flaky", "/warehouse"}
    arrived: list[Request] = []

    def respond(request: Request) -> Reply:
        if request.path in failing:
            return Reply(503)
        arrived.append(request)
        return Reply()

    with Server(respond) as receiver:
        secrets = {}
        for name in ("hook", "flaky", "paused", "warehouse"):
            settings = {"channel": "webhook", "url": f"{receiver.origin}/{name}"}
            secrets[f"/{name}"] = tenant.call("PUT", f"/v1/destinations/{name}", settings)["secret"]
        tenant.call("POST", "/v1/destinations/paused/pause", {})
        sent, retrying, held = map(tenant.send, ("hook", "flaky", "paused"))
        order = {"destination": "warehouse", "reference": "order-1", "payload": {}}
        obligation = tenant.call("POST", "/v1/obligations", order)["id"]
        tenant.until(sent, "sent", 1)
        tenant.until(retrying, "queued", 1)
        tenant.until(obligation, "queued", 1)
        wait_until(lambda: tenant.call("GET", "/v1/destinations/paused")["health"]["held"], "the lane holds one")

        # The stand-in restores a table as it is now, whatever time it is given.
        manual.follow(manual.note, manual.go_back)
        tenant.call("DELETE", "/v1/destinations/hook")
        manual.follow(manual.replace)
        assert_tables_are_whole(aws, old)
        new = adapt.finish(aws, STACK_NAME, schedules=False)
        assert new["resources"]["SecretsKey"] == old["resources"]["SecretsKey"]
        assert fetch("GET", f"{old['api_url']}/v1/deliveries", tenant.key).status == 404

        tenant.url = new["api_url"]
        assert {it["id"] for it in tenant.call("GET", "/v1/deliveries")["items"]} == {sent, retrying, held}
        failing.clear()
        # Neither what has arrived nor what its lane still holds is queued again.
        answers = re.findall(r'\{"requeued".*?\}', manual.follow(manual.requeue))
        assert list(map(json.loads, answers)) == [{"requeued": 1, "requeue_from": None}] * 2
        tenant.until(retrying, "sent", 2)
        tenant.until(obligation, "awaiting", 2)
        tenant.call("POST", "/v1/destinations/paused/resume", {})
        tenant.until(held, "sent", 1)
        tenant.until(tenant.send("hook"), "sent", 1)

    assert sorted(request.path for request in arrived) == ["/flaky", "/hook", "/hook", "/paused", "/warehouse"]
    for request in arrived:
        Webhook(secrets[request.path]).verify(request.body, dict(request.headers))


def assert_tables_are_whole(aws: Aws, old: Json) -> None:
    """The stack owns the restored tables, and they have what a restore leaves out."""
    cloudformation, dynamodb = aws.client("cloudformation"), aws.client("dynamodb")
    for table, view in [("WorkTable", "NEW_IMAGE"), ("WakeTable", "NEW_IMAGE"), ("RecordsTable", "NEW_AND_OLD_IMAGES")]:
        name = f"{old['resources'][table]}-restored"
        owned = cloudformation.describe_stack_resource(StackName=STACK_NAME, LogicalResourceId=table)
        assert owned["StackResourceDetail"]["PhysicalResourceId"] == name
        described = dynamodb.describe_table(TableName=name)["Table"]
        assert described["StreamSpecification"]["StreamViewType"] == view
        backups = dynamodb.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
        assert backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"] == "ENABLED"
    assert described["DeletionProtectionEnabled"]
    assert dynamodb.describe_time_to_live(TableName=name)["TimeToLiveDescription"]["TimeToLiveStatus"] == "ENABLED"
