"""Reports and the index of a triage, as a real browser and a Markdown reader show them."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from spirv_ir import from_text, to_binary
from spirv_reducer.references.wrong_output import WrongOutput
from tests.support.checks import write_script
from tests.support.commands import ROOT, shrink, steps_in, summary_of
from tests.support.shaders import shader
from tests.support.triage import write_words

pytestmark = [pytest.mark.needs("playwright", "chromium"), pytest.mark.usefixtures("scratch")]

MARKUP = "</pre></code><script>document.title='run'</script><img src=x.png> [a](b) ``` | &amp;"
NAME = "<img src=x onerror=alert(1)> `a` [b](c) #?%41|&amp;"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Afterwards, it must have asked for nothing but pages, and met no error."""
    with browser.new_context(offline=True) as context:
        opened, surprises = context.new_page(), []
        opened.on("request", lambda r: r.resource_type == "document" or surprises.append(r.url))
        opened.on("console", lambda message: surprises.append(message.text))
        opened.on("pageerror", surprises.append)
        yield opened
        assert surprises == []


def show(page, path):
    page.goto(Path(path).absolute().as_uri())


def show_markdown(page, path):
    page.set_content(MarkdownIt("commonmark").enable("table").render(Path(path).read_text()))


def overflows(page):
    page.set_viewport_size({"width": 380, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.needs("spirv-cross", "spirv-val")
def test_the_report_of_a_real_crash(page):
    case = ROOT / "bugs/core-cross-loop-assert-1"
    assert shrink("--run", "spirv-cross -V {}", case, "-o", "out").status == 0
    show(page, shutil.copy("out/report.html", "alone.html"))

    assert page.title() == f"spirv-cross: {summary_of('out')['signature']}"
    text = page.inner_text("main")
    for expected in (
        "Minimal.",
        "Assertion `loop_header_block.merge == SPIRBlock::MergeLoop' failed.",
        "spirv-val accepts the module. original.spv does not show the failure.",
        "Without it: the failure is gone",
        "spirv-cross -V variant.spv",
        "2021.01.15",
        "SPIRV-Tools v",
    ):
        assert expected in text
    assert page.locator(".steps li").count() == len(steps_in("out/seq.pb"))

    page.locator(".line.added", has_text="OpBranchConditional").locator(".badge").first.click()
    assert "add_dead_continue" in page.inner_text(".steps li:target")

    hidden = page.locator(".line", has_text="OpMemoryModel")
    assert not hidden.is_visible()
    page.locator("summary.fold").first.click()
    assert hidden.is_visible()

    assert page.locator("figcaption").all_inner_texts() == ["Original", "Variant"]
    assert page.locator("figure .edge.new").count() > 0
    assert page.locator("svg.chart").is_visible()
    assert not overflows(page)


@pytest.mark.parametrize("form", ["html", "md"])
def test_logs_commands_and_names_in_a_module_stay_text(page, form):
    Path("log").write_bytes(f"error: {MARKUP}\n```\n# heading\n\x1b[2J".encode() + b"\xff")
    named = shader(annotations='OpName %3 "<img src=y.png>boom"', body="OpNop\nOpReturn")
    Path(f"{NAME}.spv").write_bytes(to_binary(from_text(named)))
    command = "grep -q 'y.png>boom' {} && cat log && exit 1 # <script>"
    assert shrink("--run", command, "--no-validate", f"{NAME}.spv", "-o", "out").status == 0

    (show if form == "html" else show_markdown)(page, f"out/report.{form}")
    text = page.inner_text("body")
    for expected in (MARKUP, command, "# heading", "\\x1b[2J", '"<img src=y.png>boom"'):
        assert expected in text
    assert NAME not in text
    assert "The module was not validated." in text
    assert page.locator("script, img, a").count() == 0
    assert page.locator("h1").count() == 1


def test_the_index_leads_to_the_report_to_file_whatever_its_name(page):
    Path("log").write_text(f"error: {MARKUP}")
    write_script(Path("cc"), 'grep -q oops "$1" && cat log && exit 1; exit 0')
    write_words(f"in/{NAME}", "oops")
    write_words("in/not UTF-8 \udcff", "oops")
    write_words("in/<script>broken").write_bytes(b"")
    assert shrink("triage", "in", "-o", "out", "--run", "./cc {}", "--no-validate").status == 1

    for opener, form in ((show_markdown, "md"), (show, "html")):
        opener(page, f"out/index.{form}")
        assert page.inner_text("h1") == "3 cases in 1 group"
        assert page.locator("script, img").count() == 0
        assert page.locator("a").all_inner_texts() == [NAME, NAME, "not UTF-8 \\xff"]
        assert "<script>broken: seq.pb: it is empty" in page.inner_text("body")
    assert not overflows(page)
    page.locator("a").first.click()
    assert page.locator(".steps li").count() == 1
    assert unquote(page.url).endswith(f"/cases/{NAME}/report.html")


def test_a_wrong_image_is_shown_beside_the_right_one(page):
    from spirv_execution.interface.formats import texels_of
    from spirv_execution.interface.outputs import Output
    from spirv_execution.interface.plan import COLOUR, Image
    from spirv_reducer.report.markup import page as document
    from spirv_reducer.report.outputs import wrong_outputs

    shape = texels_of(Image(COLOUR, "2D", (3, 2, 1)))
    red, green = (Output("location 0", 6 * p, shape, (3, 2)) for p in (b"\xff\0\0\xff", b"\0a\0a"))
    parts, files = wrong_outputs([WrongOutput.between(red, green)], ("Original", "Variant"))
    assert files == {"original.png": red.png(), "variant.png": green.png()}
    Path("page.html").write_text(document("Wrong image", parts).html)
    show(page, "page.html")
    sizes = page.eval_on_selector_all("img", "all => all.map(i => [i.alt, i.naturalWidth])")
    assert sizes == [["Original", 3], ["Variant", 3]]
