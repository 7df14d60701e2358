"""Writing and reopening result folders. These are the names of the files in one."""

VERDICT_LOG = "checks.jsonl"
SUMMARY = "summary.json"
VARIANT = "variant.spv"
MINIMAL_MODULE = "minimal.spv"
REJECTED_START = "rejected-start.spv"
REPORT = "report.html"
REPORT_MARKDOWN = "report.md"
IMAGE_FILES = ("original.png", "variant.png")
NAMES = (
    *("seq.pb", "seq.json", "original.spv", "original.facts", "variant.facts", VARIANT),
    *(MINIMAL_MODULE, SUMMARY, REPORT, REPORT_MARKDOWN, *IMAGE_FILES, REJECTED_START),
)
