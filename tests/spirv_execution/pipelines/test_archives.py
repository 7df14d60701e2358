"""Reading and writing archives, whole and damaged."""

import io
import json
import tracemalloc

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.archive import MAX_ENTRY_BYTES, Archive
from spirv_execution.pipelines.create_infos import calls_for
from spirv_execution.pipelines.objects import Tag
from spirv_execution.pipelines.pipeline import Pipeline, pipeline_of, pipelines_in
from spirv_execution.pipelines.rules import complaints_about, invalidity
from spirv_ir import FormatError
from tests.support.archives import HEADER, NULL, SOURCES, Recording, entry, module

pytestmark = pytest.mark.needs("glslangValidator")


def recorded(kind, *stages, **state):
    getattr(recording := Recording(), kind)(*stages, **state)
    return pipeline_of(recording.data())


@pytest.mark.parametrize(
    ("kind", "suffixes"),
    [
        *((kind, "vert frag") for kind in ("graphics", "rendering", "linked")),
        *(("compute", "comp"), ("ray_tracing", "rmiss rchit rgen")),
    ],
)
def test_a_pipeline_is_read_and_reads_back(kind, suffixes):
    pipeline = recorded(kind)
    assert pipeline.modules == {each: module(each) for each in suffixes.split()}
    assert complaints_about(pipeline.root) == []
    again = pipeline_of(pipeline.to_bytes())
    assert (again.hash, again.application) == (pipeline.hash, pipeline.application)
    assert calls_for(again.root) == calls_for(pipeline.root)


def test_create_infos_have_vulkans_names_and_counts():
    info = calls_for(recorded("graphics").root)[-1].info.members
    (vertex_input,), (viewports,) = info["pVertexInputState"], info["pViewportState"]
    assert (info["stageCount"], vertex_input.members["vertexAttributeDescriptionCount"]) == (2, 2)
    assert viewports.members["pScissors"][0].members["extent"].members == {"width": 8, "height": 8}
    (constants,) = info["pStages"][1].members["pSpecializationInfo"]
    assert constants.members["pData"] == b"\5\0\0\0"


def test_a_truncated_last_entry_is_left_out():
    recording = Recording()
    first, _ = recording.compute(), recording.graphics()
    for cut in (1, 30, len(recording.entries[-1]) - 1):
        archive = Archive(io.BytesIO(recording.data()[:-cut]))
        assert pipelines_in(archive) == [(Tag.COMPUTE, int(first, 16))]
        assert archive.damaged_at is None


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"pNext": [{"sType": 1000999000}]}, "structure type 1000999000 under VkGraphicsPipeline"),
        ({"newMember": 1}, "VkGraphicsPipelineCreateInfo::newMember"),
        ({"dynamicState": {"flags": 0, "dynamicState": [77]}}, "0x4d of VkPipelineDynamicState"),
        ({"subpass": "one"}, "VkGraphicsPipelineCreateInfo::subpass is malformed"),
        (
            {
                "viewportState": {
                    "scissorCount": 2,
                    "scissors": [dict.fromkeys(["x", "y", "width", "height"], 1)],
                }
            },
            "scissorCount",
        ),
    ],
)
def test_unknown_state_is_refused_by_name(state, cause):
    with pytest.raises(UnsupportedError, match=cause):
        calls_for(recorded("graphics", **state).root)


def with_source(suffix, old, new):
    recording = Recording()
    stages = {each: recording.stage(each) for each in ("vert", "frag")}
    stages[suffix] = recording.stage(suffix, SOURCES[suffix].replace(old, new))
    recording.graphics(*stages.values())
    return pipeline_of(recording.data())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: with_source("frag", "binding = 1", "binding = 9"), "set 0 binding 9, which the"),
        (lambda: with_source("frag", "binding = 1", "binding = 2"), "another kind of descriptor"),
        (lambda: with_source("frag", "1) flat", "5) flat"), "input at location 5 that the vertex"),
        (lambda: with_source("vert", "1) in", "7) in"), "no vertex attribute at location 7"),
        (lambda: recorded("graphics", subpass=2), "lacks its subpass"),
        (lambda: recorded("graphics", layout=NULL), "no layout"),
        (lambda: recorded("graphics", dynamicState={"dynamicState": []}), "lacks its viewports"),
    ],
)
def test_parts_that_do_not_fit_make_it_invalid(make, cause):
    assert cause in invalidity(make().root)


@pytest.mark.parametrize("stated", [100, MAX_ENTRY_BYTES + 1])
def test_a_decompression_stops_at_the_stated_size_or_the_limit(stated):
    bomb = entry(7, "1" * 16, bytes(20 << 20), size=stated)
    archive = Archive(io.BytesIO(HEADER + bomb))
    tracemalloc.start()
    with pytest.raises(FormatError, match="size that it states" if stated == 100 else "limit"):
        Pipeline.read(archive, *pipelines_in(archive)[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_a_library_of_itself_is_refused():
    state = {"flags": 0, "libraryInfo": {"libraries": ["1" * 16]}}
    payload = json.dumps({"version": 6, "raytracingPipelines": {"1" * 16: state}}).encode()
    with pytest.raises(FormatError, match="nested over 16 deep"):
        pipeline_of(HEADER + entry(9, "1" * 16, payload))


def test_a_wrong_checksum_is_noticed():
    recording = Recording(deflates=False)
    recording.compute()
    data = recording.data().replace(b'"main"', b'"mair"')
    with pytest.raises(FormatError, match="checksum"):
        pipeline_of(data)
