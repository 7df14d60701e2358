"""Reading the stages of a pipeline from files of their own."""

from collections.abc import Sequence
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.pipelines.rules import invalidity
from spirv_execution.pipelines.stages import Stage
from spirv_reducer.case.loading import load_exactly
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options


def derive_pipeline(paths: Sequence[Path], options: Options) -> tuple[Pipeline, list[Stage]]:
    """With the stages that were given, since the pipeline may have more."""
    stages = []
    for path in paths:
        try:
            stages.append(Stage.of_module(load_exactly(path, target_env=options.target_env).module))
        except UnsupportedError as error:
            raise UsageError(f"{path}: {error}") from error
    names = " and ".join(map(str, paths))
    try:
        pipeline = Pipeline.derived(stages, options.robust)
    except UnsupportedError as error:
        raise UsageError(f"cannot make a pipeline of {names}: {error}") from error
    if options.validate and (complaint := invalidity(pipeline.root)):
        raise UsageError(f"{names} do not make a valid pipeline: {complaint}")
    return pipeline, stages


def inputs_for(stage: Stage, inputs: Inputs) -> Inputs:
    """Those of the user's inputs that are for this stage."""
    return fitted(Feed({}, inputs), stage.code, on_lost=lambda _: None).inputs
