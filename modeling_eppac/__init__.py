"""What a checkpoint needs to run. Importing this registers the `relation-classification` pipeline.

The other files travel with each bundle as remote code, so they stay flat, import one another only as
`from .sibling import name`, and need nothing beyond torch, transformers and what those install.
"""

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from .bundle import EppacModel
from .configuration import TASK, EppacConfig, PromptCentralizingConfig
from .errors import EppacError
from .modeling import RobertaForPromptCentralizing
from .pipeline import EppacPipeline

AutoConfig.register(EppacConfig.model_type, EppacConfig)
AutoConfig.register(PromptCentralizingConfig.model_type, PromptCentralizingConfig)
AutoModel.register(EppacConfig, EppacModel)
AutoModel.register(PromptCentralizingConfig, RobertaForPromptCentralizing)
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=EppacPipeline, pt_model=AutoModel, type="text")

__all__ = [
    "EppacConfig",
    "EppacError",
    "EppacModel",
    "EppacPipeline",
    "PromptCentralizingConfig",
    "RobertaForPromptCentralizing",
]
