"""The changelog's commands, run on a stack that the released checkout has deployed. Run by `.ci/upgrade`."""

import os
from pathlib import Path

import pytest
from checkout import Checkout, command_blocks
from standardwebhooks import Webhook
from support import run
from tenant import Tenant

from harness import BINARIES, PROJECT, Reply, Server, dev_stack
from standin import adapt
from standin.aws import Aws

STACK_NAME = "rhythm"  # from samconfig.toml


@pytest.fixture
def released():
    if "RELEASED_SOURCE" not in os.environ:
        pytest.skip("needs the released build: run `.ci/upgrade`")
    return Path(os.environ["RELEASED_SOURCE"]), Path(os.environ["RELEASED_DIR"])


def test_the_changelogs_deploy_keeps_settings_secrets_and_open_work_and_passes_the_doctor(released, tmp_path):
    arrived = []
    with (
        dev_stack(tmp_path / "stack", "--empty", "--no-schedules") as standin,
        Server(lambda request: arrived.append(request) or Reply()) as receiver,
    ):
        aws = Aws(standin["aws_endpoint"])
        checkout = Checkout(tmp_path, aws)
        checkout.build(*released)
        checkout.run("sam deploy --parameter-overrides AllowPrivateDestinations=true RetentionDays=7")
        tenant = Tenant(adapt.finish(aws, STACK_NAME))
        secret = tenant.call("PUT", "/v1/destinations/hook", {"channel": "webhook", "url": receiver.origin})["secret"]
        tenant.until(tenant.send("hook"), "sent", 1)
        tenant.call("POST", "/v1/destinations/hook/pause", {})
        held = tenant.send("hook")

        checkout.build()
        [deploy] = command_blocks((PROJECT / "CHANGELOG.md").read_text())
        checkout.run(deploy.removeprefix("sam build\n"))
        stack = adapt.finish(aws, STACK_NAME)
        assert checkout.setting("ConsumeDeliveryFunction", "BACKOFF_MAX_SECONDS") == "39600"
        assert checkout.setting("ConsumeDeliveryFunction", "RETENTION_DAYS") == "7"

        tenant.call("POST", "/v1/destinations/hook/resume", {})
        tenant.until(held, "sent", 1)
        signed_in = {"RHYTHM_URL": stack["api_url"], "RHYTHM_TOKEN": stack["tokens"]["admin"]}
        for command in ("doctor", "check"):
            print(run(BINARIES / "rhythm", command, env=signed_in, timeout=900).stdout)

    assert len(arrived) == 2
    for request in arrived:
        Webhook(secret).verify(request.body, dict(request.headers))
