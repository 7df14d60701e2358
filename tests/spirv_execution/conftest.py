from pathlib import Path

import pytest

from spirv_execution.vulkan.protocol import MODULE_GIVEN
from tests.support.drivers import ask_child
from tests.support.tools import missing

LAYER = Path("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")


@pytest.fixture
def ask_validated(monkeypatch, tmp_path):
    """Gives requests to one child under the layer. Returns the answers and all that was printed."""
    if not LAYER.exists():
        missing("vulkan-validationlayers")
    settings = tmp_path / "vk_layer_settings.txt"
    settings.write_text("khronos_validation.report_flags = error,warn\n")

    def ask(requests):
        with monkeypatch.context() as patch:
            patch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            patch.setenv("VK_LAYER_SETTINGS_PATH", str(settings))
            patch.setenv("XDG_CACHE_HOME", str(tmp_path))
            ended, replies = ask_child(requests)
        assert len(replies.answers) == len(requests), (replies.unsupported, ended.stderr)
        return replies.answers, ended.stdout + ended.stderr.partition(MODULE_GIVEN)[2].replace(
            MODULE_GIVEN, ""
        )

    return ask
