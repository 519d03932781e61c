"""processor schema"""

import json
from argparse import ArgumentParser, Namespace

from processor.cli.terminal import say
from processor.config.definition import definition
from processor.config.rules import json_schema
from processor.plan.loading import VOCABULARY


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def execute(given: Namespace) -> None:
    about = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Data Processor config"}
    say(json.dumps(about | json_schema(definition(VOCABULARY)), indent=1))
