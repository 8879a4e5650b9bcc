"""Makes the torch-free modules of `modeling_eppac` importable without torch.

Importing that package registers the pipeline, which takes seconds. Its record checks must live there, because they
travel with each checkpoint, yet the file commands need them at once. A module that is already in `sys.modules` is
imported without running its package, and the package later picks up the same module object.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

# Each may import only those before it.
TORCH_FREE_MODULES = ("errors", "records")


def _preload(name: str) -> None:
    package = find_spec("modeling_eppac")
    spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(name)
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


for _module in TORCH_FREE_MODULES:
    if f"modeling_eppac.{_module}" not in sys.modules:
        _preload(f"modeling_eppac.{_module}")
