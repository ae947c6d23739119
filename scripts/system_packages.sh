#!/bin/sh
# Usage: system_packages.sh venv|run|test
# Installs the Debian packages that are missing. Where it cannot, it names them and fails.
set -eu

qt="libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libgssapi-krb5-2 libbrotli1 libdrm2
    libpulse0 libva2 libva-drm2 libx11-xcb1 libxext6 libxrandr2 libxkbcommon-x11-0 libxcb-cursor0
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0
    libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1"
case $1 in
    venv) wanted=python3-venv ;;
    run) wanted=$qt ;;
    test) wanted="$qt xvfb xauth fonts-dejavu-core strace" ;;
esac

command -v dpkg-query >/dev/null || exit 0

# Newer releases renamed some libraries with the suffix t64.
missing=
for package in $wanted; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    if [ -t 0 ]; then as_root=sudo; else as_root="sudo -n"; fi
fi
echo "Installing system packages:$missing" >&2
$as_root apt-get update -qq || true
if ! $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing; then
    echo "Could not install them. Run: sudo apt-get install$missing" >&2
    exit 1
fi
