"""A real driver that takes one opcode for another, in every process that a test starts."""

from pathlib import Path

_PATCH = """\
import sys
if "spirv_execution.vulkan.serve" in sys.orig_argv:
    import array, vulkan
    create, kept = vulkan.VkShaderModuleCreateInfo, []

    def mistaken(codeSize, pCode):
        words, at = array.array("I", pCode), 5
        while at < len(words):
            if words[at] & 0xFFFF == {opcode}:
                words[at] += {other} - {opcode}
            at += words[at] >> 16
        kept.append(words.tobytes())
        return create(codeSize=codeSize, pCode=kept[-1])

    vulkan.VkShaderModuleCreateInfo = mistaken
"""


def plant_in_driver(monkeypatch, opcode, other):
    folder = Path("planted").absolute()
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(_PATCH.format(opcode=int(opcode), other=int(other)))
    monkeypatch.setenv("PYTHONPATH", str(folder))
