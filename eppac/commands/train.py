"""`eppac train`."""

import json
import logging
from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from transformers import HfArgumentParser

from eppac import api
from eppac.commands.config_file import ConfigFile
from eppac.commands.model_options import quieten_libraries
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac_training import PromptCentralizingArguments, RecipeSettings
from eppac_training.score_table import format_scores

logger = logging.getLogger(__name__)

_JSON_FLAGS = ("template_words", "checkpoint_arguments")


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s TRAIN [--dev DEV] --output DIR [--recipe shared|paper] [--encoder NAME] [any Trainer flag]"
    parser.add_argument("data", metavar="TRAIN", help=SOURCE_HELP)
    parser.add_argument("--dev", help="data for choosing checkpoints and thresholds (default: a tenth of TRAIN)")
    parser.add_argument("--output", "--output-dir", "--output_dir", required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--config", action=ConfigFile, default=SUPPRESS, metavar="FILE", help="these flags, as YAML")
    parser.add_argument(
        "--resume-from-checkpoint",
        "--resume_from_checkpoint",
        action="store_true",
        help="continue the run in DIR, if there is one",
    )
    _add_fields(parser, RecipeSettings, "recipe", None)
    add_read_arguments(parser)
    _add_fields(parser, PromptCentralizingArguments, "Trainer", "The recipe sets its own defaults for many of these.")


def run(arguments: Namespace) -> None:
    quieten_libraries()
    scores = api.train(**vars(arguments) | asdict(read_options(arguments)))
    if scores is not None:
        logger.info("Saved %s. Its scores on dev:\n\n%s", arguments.output, format_scores(scores))


def _add_fields(parser: ArgumentParser, dataclass: Any, title: str, description: str | None) -> None:
    """A flag for each field. Only those that the user gives reach the namespace, so the recipe can fill in the rest."""
    group = parser.add_argument_group(title, description)
    for action in HfArgumentParser(dataclass, add_help=False)._actions:
        if action.dest not in ("output_dir", "resume_from_checkpoint"):
            action.default = SUPPRESS
            if action.dest in _JSON_FLAGS:
                action.type = json.loads
            group._add_action(action)
