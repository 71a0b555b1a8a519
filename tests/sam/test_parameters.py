"""The manual's own `sam deploy` commands, run against the stand-in, keep a stack's parameters."""

import json
import re
from collections.abc import Iterator

import pytest
from checkout import Checkout, command_blocks

from harness import PROJECT, Reply, Request, Server, dev_stack
from standin.aws import Aws

MANUAL = "".join((PROJECT / "docs" / page).read_text() for page in ("deploying.md", "addresses.md", "email.md"))
CHANGED = {"SenderIdentity": "example.com", "RetentionDays": "90"}


def command(heading: str, program: str = "sam deploy") -> str:
    """The first use of `program` under a heading of the manual."""
    section = MANUAL.split(f"# {heading}\n")[1]
    return re.findall(rf"{program}[^`\n]*", section)[0]


def commands(heading: str) -> str:
    """Every block of commands under a heading of the manual."""
    section = MANUAL.split(f"# {heading}\n")[1].split("\n## ")[0]
    return "".join(command_blocks(section))


def upgrade(checkout: Checkout) -> None:
    checkout.build()
    checkout.run(command("Upgrading"))


def assert_changes_are_kept(checkout: Checkout) -> None:
    stack = checkout.aws.client("cloudformation").describe_stacks(StackName="rhythm")["Stacks"][0]
    parameters = {given["ParameterKey"]: given["ParameterValue"] for given in stack["Parameters"]}
    assert {name: parameters[name] for name in CHANGED} == CHANGED
    assert checkout.setting("SweepDeliveriesFunction", "RETENTION_DAYS") == CHANGED["RetentionDays"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Checkout]:
    """Deployed, and then changed. `rhythm dev` supplies the stand-in, and its own stack stays idle."""
    with dev_stack(tmp_path_factory.mktemp("standin"), "--empty", "--no-schedules") as dev:
        checkout = Checkout(tmp_path_factory.mktemp("checkout"), Aws(dev["aws_endpoint"]))
        checkout.build()
        checkout.run(command("First deploy", "\nsam deploy").strip())
        checkout.run(command("Changing parameters"))
        yield checkout


def test_an_upgrade_keeps_every_parameter_that_was_ever_set(checkout: Checkout) -> None:
    upgrade(checkout)
    assert_changes_are_kept(checkout)
    second_factor = checkout.aws.client("cognito-idp").get_user_pool_mfa_config(
        UserPoolId=checkout.resource("UserPool")
    )
    assert second_factor["MfaConfiguration"] == "ON"


def test_a_custom_domain_is_mapped_and_both_apis_get_it_and_the_recovery_queue(checkout: Checkout) -> None:
    certificate = checkout.aws.client("acm").request_certificate(DomainName="rhythm.example.com")["CertificateArn"]
    api = checkout.resource("Api")
    checkout.run(commands("A custom domain").replace("CERTIFICATE_ARN", certificate).replace("API_ID", api))
    mappings = checkout.aws.client("apigatewayv2").get_api_mappings(DomainName="rhythm.example.com")["Items"]
    assert [(it["ApiId"], it["Stage"]) for it in mappings] == [(api, "$default")]
    for function in ("WorkspaceApiFunction", "HqApiFunction"):
        assert checkout.setting(function, "PUBLIC_URL") == "https://rhythm.example.com"
        assert checkout.setting(function, "RECOVERY_QUEUE_URL") == checkout.resource("RecoveryQueue")


def test_the_address_of_the_first_deploy_is_subscribed_to_the_alarms(checkout: Checkout) -> None:
    found = checkout.aws.client("sns").list_subscriptions_by_topic(TopicArn=checkout.resource("AlarmTopic"))
    assert [(it["Protocol"], it["Endpoint"]) for it in found["Subscriptions"]] == [("email", "on-call@example.com")]


def test_a_deploy_prints_what_the_account_lacks(checkout: Checkout) -> None:
    # The stand-in's account runs 1,000 functions at once.
    printed = checkout.run("sam deploy --parameter-overrides ConsumerConcurrency=300")
    assert "this stack needs 1250: see docs/deploying.md. Checked on" in " ".join(printed.split())


def test_the_code_is_kept_under_the_stacks_own_name(checkout: Checkout) -> None:
    managed = checkout.aws.client("cloudformation").describe_stacks(StackName="aws-sam-cli-managed-default")
    bucket = managed["Stacks"][0]["Outputs"][0]["OutputValue"]
    uploads = checkout.aws.client("s3").list_objects_v2(Bucket=bucket)["Contents"]
    assert {upload["Key"].rpartition("/")[0] for upload in uploads} == {"rhythm"}


def test_a_vpc_needs_both_parameters_and_gives_the_consumers_their_permissions(checkout: Checkout) -> None:
    """The stand-in drops a function's VpcConfig, so tests/template holds that."""
    with pytest.raises(AssertionError, match="SubnetIds and SecurityGroupIds need each other"):
        checkout.run("sam deploy --parameter-overrides SubnetIds=subnet-0a1")
    checkout.run(command("Fixed addresses for webhooks"))
    for function in ("ConsumeDeliveryFunction", "ConsumeObligationFunction"):
        found = checkout.aws.client("lambda").get_function_configuration(FunctionName=checkout.resource(function))
        policies = checkout.aws.client("iam").list_attached_role_policies(RoleName=found["Role"].rpartition("/")[2])
        assert checkout.resource("JoinVpcPolicy") in [policy["PolicyArn"] for policy in policies["AttachedPolicies"]]


def test_the_steps_for_ses_verify_a_domain_stop_forwarding_and_leave_the_sandbox(checkout: Checkout) -> None:
    """The stand-in's SES has no setting for forwarding, so a server notes what the AWS CLI asks."""
    asked = {}

    def note(request: Request) -> Reply:
        asked[request.path.removeprefix("/v2/email/")] = json.loads(request.body)
        return Reply(body=b"{}")

    with Server(note) as ses:
        steps = re.sub(r"sam deploy.*", "", commands("Setting up SES"))
        checkout.run(f"export AWS_ENDPOINT_URL={ses.origin}\n{steps}")
    assert asked["identities"] == {"EmailIdentity": "example.com"}
    assert asked["identities/example.com/feedback"] == {"EmailForwardingEnabled": False}
    assert asked["account/details"]["ProductionAccessEnabled"] is True


def test_a_checkout_that_was_deployed_with_guided_can_be_put_right(checkout: Checkout) -> None:
    with (checkout.folder / "samconfig.toml").open("a") as config:
        config.write('parameter_overrides = "RetentionDays=\\"30\\" SenderIdentity=\\"\\""\n')
    checkout.run(command("Changing parameters", "sed -i"))
    upgrade(checkout)
    assert_changes_are_kept(checkout)
