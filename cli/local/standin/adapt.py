"""Makes up for what the stand-in's CloudFormation leaves out, and points sign-in at the stand-in."""

import json
from typing import Any

from standin import staff
from standin.aws import Aws

LOCAL_SENDER_DOMAIN = "example.com"


def finish(aws: Aws, stack_name: str, *, schedules: bool = True) -> dict[str, Any]:
    """Returns what stack.json holds. Safe to repeat after an update."""
    cloudformation = aws.client("cloudformation")
    stack = cloudformation.describe_stacks(StackName=stack_name)["Stacks"][0]
    parameters = {given["ParameterKey"]: given["ParameterValue"] for given in stack["Parameters"]}
    pages = cloudformation.get_paginator("list_stack_resources").paginate(StackName=stack_name)
    summaries = [summary for page in pages for summary in page["StackResourceSummaries"]]
    ids = {summary["LogicalResourceId"]: summary["PhysicalResourceId"] for summary in summaries}
    body = cloudformation.get_template(StackName=stack_name, TemplateStage="Processed")["TemplateBody"]
    declared = (json.loads(body) if isinstance(body, str) else body)["Resources"]

    api_url = f"{aws.endpoint}/_aws/execute-api/{ids['Api']}"
    console_url = f"{api_url}/console/index.html"
    if parameters["AllowedOrigins"]:
        _apply_cors(aws, ids["Api"], declared["Api"]["Properties"]["CorsConfiguration"], parameters["AllowedOrigins"])
    _apply_expiry(aws, ids["RecordsTable"], declared["RecordsTable"]["Properties"]["TimeToLiveSpecification"])
    _apply_concurrency(aws)
    _verify_sender(aws)
    if "PublicUrl" in parameters and not parameters["PublicUrl"]:
        for function in ("WorkspaceApiFunction", "HqApiFunction"):
            _set_variables(aws, ids[function], {"PUBLIC_URL": api_url})
    if not schedules:
        events = aws.client("events")
        for summary in summaries:
            if summary["ResourceType"] == "AWS::Events::Rule":
                events.disable_rule(Name=summary["PhysicalResourceId"])

    info: dict[str, Any] = {
        "api_url": api_url,
        "console_url": console_url,
        "aws_endpoint": aws.endpoint,
        "stack_name": stack_name,
        "resources": {name: physical for name, physical in ids.items() if not name.startswith("Route")},
    }
    if "UserPool" in ids:
        _point_console_at_standin(aws, ids["ConsoleFunction"], ids["UserPool"])
        groups = {role: parameters[f"{role.title()}Group"] for role in staff.ROLES}
        info |= staff.enrol(aws, ids["UserPool"], ids["UserPoolClient"], console_url, groups)
    return info


def _apply_cors(aws: Aws, api: str, declared: dict[str, Any], origins: str) -> None:
    cors = declared["Fn::If"][1] if "Fn::If" in declared else declared
    aws.client("apigatewayv2").update_api(ApiId=api, CorsConfiguration=cors | {"AllowOrigins": origins.split(",")})


def _apply_expiry(aws: Aws, table: str, declared: dict[str, Any]) -> None:
    dynamodb = aws.client("dynamodb")
    if dynamodb.describe_time_to_live(TableName=table)["TimeToLiveDescription"]["TimeToLiveStatus"] != "ENABLED":
        dynamodb.update_time_to_live(TableName=table, TimeToLiveSpecification=declared)


def _apply_concurrency(aws: Aws) -> None:
    """The stand-in keeps a Number parameter as text, and then cannot poll the queue."""
    functions = aws.client("lambda")
    for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
        if limit := mapping.get("ScalingConfig", {}).get("MaximumConcurrency"):
            scaling = {"MaximumConcurrency": int(limit)}
            functions.update_event_source_mapping(UUID=mapping["UUID"], ScalingConfig=scaling)


def _verify_sender(aws: Aws) -> None:
    ses = aws.client("sesv2")
    if not ses.list_email_identities()["EmailIdentities"]:
        ses.create_email_identity(EmailIdentity=LOCAL_SENDER_DOMAIN)


def _point_console_at_standin(aws: Aws, function: str, pool: str) -> None:
    sign_in = {
        "CONSOLE_ISSUER": f"{aws.endpoint}/{pool}",
        "CONSOLE_AUTHORIZE_URL": f"{aws.endpoint}/oauth2/authorize",
        "CONSOLE_TOKEN_URL": f"{aws.endpoint}/oauth2/token",
        "CONSOLE_LOGOUT_URL": f"{aws.endpoint}/logout",
        # The stand-in has no such route, and the template's value would send a sign-out to AWS.
        "CONSOLE_REVOCATION_URL": "",
    }
    _set_variables(aws, function, sign_in)


def _set_variables(aws: Aws, function: str, changed: dict[str, str]) -> None:
    functions = aws.client("lambda")
    variables = functions.get_function_configuration(FunctionName=function)["Environment"]["Variables"]
    functions.update_function_configuration(FunctionName=function, Environment={"Variables": variables | changed})
