"""Writing and reopening result folders. These are the names of the files in one."""

VERDICT_LOG = "checks.jsonl"
SUMMARY = "summary.json"
VARIANT = "variant.spv"
MINIMAL_MODULE = "minimal.spv"
REJECTED_START = "rejected-start.spv"
REJECTED_INPUTS = "rejected-start.inputs.json"
REPORT = "report.html"
REPORT_MARKDOWN = "report.md"
IMAGE_FILES = ("original.png", "variant.png")
VARIANT_TEXT, MINIMAL_TEXT = "variant.spvasm", "minimal.spvasm"
INPUTS = "inputs.json"
ORIGINAL = "original.spv"
EXPECTED = "expected.json"
REPRODUCE = "reproduce.sh"
# Users give their own files these names too, so one is ours only if the summary lists it.
LISTED_NAMES = (VARIANT_TEXT, MINIMAL_TEXT, INPUTS, REPRODUCE)
NAMES = (
    *("seq.pb", "seq.json", ORIGINAL, "original.facts", "variant.facts", VARIANT),
    *(MINIMAL_MODULE, SUMMARY, REPORT, REPORT_MARKDOWN, *IMAGE_FILES),
    *(REJECTED_START, REJECTED_INPUTS),
)
