"""Telling a bug from a command that fails on every module, as a mistyped one does."""

from pathlib import Path

from spirv_ir import from_text, to_binary
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.errors import UsageError

_CONTROL = """\
; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint {stage} %main "main" %output
{mode}
OpDecorate %output {decoration}
%void = OpTypeVoid
%function = OpTypeFunction %void
%float = OpTypeFloat 32
%vector = OpTypeVector %float 4
%pointer = OpTypePointer Output %vector
%output = OpVariable %pointer Output
%one = OpConstant %float 1
%ones = OpConstantComposite %vector %one %one %one %one
%main = OpFunction %void None %function
%entry = OpLabel
OpStore %output %ones
OpReturn
OpFunctionEnd"""
# A bug may lie in one stage, or in a shader that is empty.
_FORMS = (
    {
        "stage": "Fragment",
        "mode": "OpExecutionMode %main OriginUpperLeft",
        "decoration": "Location 0",
    },
    {"stage": "Vertex", "mode": "", "decoration": "BuiltIn Position"},
)


class FailsOnEveryModuleError(UsageError):
    pass


def require_some_module_passes(oracle: Oracle, kept_at: Path) -> None:
    """Tries two plain shaders, unless some module has passed or the check is the user's own."""
    check = oracle.check
    if check.failure is None or check.needs_definedness or oracle.has_seen_a_pass:
        return
    controls = [to_binary(from_text(_CONTROL.format(**each))) for each in _FORMS]
    if all(map(oracle.ask, controls)) and (outcome := oracle.outcome(controls[0])):
        oracle.log.forget()  # The cause may be mended in a way that the fingerprint misses.
        problem = "the check fails in the same way on every module, so it shows no bug"
        raise FailsOnEveryModuleError(check.explain(problem, outcome, kept_at))
