"""processor check CONFIG"""

import sys
from argparse import Namespace

from processor.api.rehearsal import rehearse
from processor.cli.arguments import add_config, overrides
from processor.cli.terminal import say
from processor.core.errors import counted
from processor.report.outline import outline

add_arguments = add_config


def execute(given: Namespace) -> int:
    rehearsal = rehearse(given.config, overrides(given))
    say("\n".join(outline(rehearsal)))
    if messages := list(dict.fromkeys(map(str, rehearsal.every_error))):
        say(f"\n{counted(len(messages), 'mistake')}:\n" + "\n".join(messages), sys.stderr)
    else:
        say("\nNo mistakes were found in the config, the headers or the layouts.")
    return max((error.status for error in rehearsal.every_error), default=0)
