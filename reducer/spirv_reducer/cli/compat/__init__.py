"""Commands with the flags, outputs and statuses of SPIRV-Tools'. See docs/compatibility.md."""
