"""A folder in which the manual's commands run against the stand-in."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import BINARIES, PROJECT
from standin.aws import Aws


def command_blocks(markdown: str) -> list[str]:
    return re.findall(r"```sh\n(.*?)```", markdown, flags=re.DOTALL)


@dataclass
class Checkout:
    folder: Path
    aws: Aws
    builds: int = 0

    def build(self, source: Path = PROJECT, binaries: Path = BINARIES) -> None:
        """Stands in for `sam build` in `source`. Each build differs, so that there is something to deploy."""
        for settings in (source / "samconfig.toml", PROJECT / "takeover.yaml"):
            shutil.copy(settings, self.folder)
        self.builds += 1

        def code_uri(function: re.Match[str]) -> str:
            bootstrap = self.folder / function[2] / "bootstrap"
            bootstrap.parent.mkdir(exist_ok=True)
            bootstrap.write_text(f"#!/bin/sh\n# build {self.builds}\nexec '{binaries / function[2]}'\n")
            bootstrap.chmod(0o755)
            return f"{function[1]} {function[2]}"

        template = (source / "template.yaml").read_text()
        built = re.sub(r"(Binary: ([a-z-]+).*?CodeUri:) \.", code_uri, template, flags=re.DOTALL)
        (self.folder / "template.yaml").write_text(built)

    def run(self, line: str) -> str:
        """Stops at the first command that fails, and returns what was printed."""
        environment = os.environ | {"AWS_ENDPOINT_URL": self.aws.endpoint, "SAM_CLI_POLL_DELAY": "0.5"}
        shell = ["sh", "-ec", line]
        done = subprocess.run(
            shell, cwd=self.folder, env=environment, input="y\n", capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def resource(self, logical_id: str) -> str:
        found = self.aws.client("cloudformation").describe_stack_resource(
            StackName="rhythm", LogicalResourceId=logical_id
        )
        return str(found["StackResourceDetail"]["PhysicalResourceId"])

    def setting(self, function: str, name: str) -> str:
        found = self.aws.client("lambda").get_function_configuration(FunctionName=self.resource(function))
        return str(found["Environment"]["Variables"][name])
