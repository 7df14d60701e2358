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
REPRODUCE = "reproduce.sh"
# The first release left these names to the user, so a file is ours only if the summary lists it.
LISTED_NAMES = (VARIANT_TEXT, MINIMAL_TEXT, INPUTS, REPRODUCE)
NAMES = (
    *("seq.pb", "seq.json", "original.spv", "original.facts", "variant.facts", VARIANT),
    *(MINIMAL_MODULE, SUMMARY, REPORT, REPORT_MARKDOWN, *IMAGE_FILES),
    *(REJECTED_START, REJECTED_INPUTS),
)
