"""The check behind `--vulkan`. Only its child process loads the bindings and the driver."""

from spirv_reducer.oracle.vulkan.check import VulkanCheck
from spirv_reducer.oracle.vulkan.outputs import Output

__all__ = ["Output", "VulkanCheck"]
