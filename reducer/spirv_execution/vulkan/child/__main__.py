"""Starts the child process."""

import sys

from spirv_execution.vulkan.child.main import serve

serve(*sys.argv[1:])
