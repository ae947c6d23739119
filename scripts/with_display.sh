#!/bin/sh
# Runs a command on a virtual screen on Linux, and on the real one elsewhere.
set -eu
[ "$(uname)" = Linux ] || exec "$@"
command -v xvfb-run >/dev/null || { echo "Install Xvfb, which provides xvfb-run." >&2; exit 1; }
QT_QPA_PLATFORM=xcb exec xvfb-run --auto-servernum --server-args "-screen 0 1920x1080x24" "$@"
