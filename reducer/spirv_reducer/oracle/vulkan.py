"""Forwards to the command that runs one module on a driver."""

from spirv_reducer.cli.run_on_driver import main

if __name__ == "__main__":
    raise SystemExit(main())
