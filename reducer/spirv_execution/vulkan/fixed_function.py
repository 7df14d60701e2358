"""What a plan's fixed-function state needs of a device."""

from collections.abc import Iterator

from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan.needs import Need


def fixed_function_needs(planned: Planned) -> Iterator[Need]:
    if planned.plan.point_size > 1:
        yield Need("a point that covers the image", ("largePoints",))
    images = (each.image for each in planned.plan.resources if each.image)
    for image in images if planned.inputs.robust or planned.inputs.robust_image_reads else ():
        if image.view == "BUFFER":  # Without the second, a write may change any of its texels.
            for name in ("robustBufferAccess", "robustBufferAccess2"):
                yield Need("robust access to a texel buffer", (name,))
        else:
            yield Need("robust access to an image", ("robustImageAccess", "robustImageAccess2"))
