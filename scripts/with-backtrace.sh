#!/bin/sh
# Run a command and, if it crashes silently, run it again under gdb: `with-backtrace.sh COMMAND...`.
# The backtrace gives each crash a signature of its own. Runs that do not crash are as fast as ever.
"$@"
status=$?
[ $status -gt 128 ] || exit $status
case $(kill -l $status 2>/dev/null) in
SEGV | BUS | ILL | FPE)
    # gdb cannot start a script, but it follows env into one.
    gdb -batch -nx -ex 'set print frame-arguments none' -ex run -ex 'bt 40' --args env "$@" >&2
    ;;
esac
exit $status
