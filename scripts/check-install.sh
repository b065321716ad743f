#!/usr/bin/env bash
# Installs the last commit by each route, and runs a simulation with it where no checkout or data is near.
#
#   scripts/check-install.sh           builds as a user does, which takes several minutes for each route
#   scripts/check-install.sh --quick   reuses the dependencies that `cargo test` has built, and does not optimise Howdah
set -euo pipefail
cd "$(dirname "$0")/.."

flags=(--quiet --locked)
size=()
case "${1:-}" in
"") unset CARGO_TARGET_DIR ;;
--quick)
    # Only the first route compiles Howdah. The others have older files of the same commit, so Cargo checks that each
    # file it read is there, and compiles again only if one is missing.
    flags+=(--target-dir "$(realpath -m "${CARGO_TARGET_DIR:-target}")")
    flags+=(--debug --config profile.dev.package.howdah.opt-level=0)
    # With an example among the targets, the dependencies have the features that they have in the tests.
    flags+=(--bin howdah --example phold)
    size=(--set workload.load=0.1 --set workload.input_scale=0.05)
    ;;
*)
    echo "usage: $0 [--quick]" >&2
    exit 2
    ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/sources"

install() {
    echo "Installing from the $1 (at $SECONDS s)"
    cargo install "${flags[@]}" --root "$work/$1" "${@:2}"
}

git clone --quiet --config advice.detachedHead=false . "$work/sources/clone"
cd "$work/sources"
cargo package --quiet --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
tar -xzf packed/package/howdah-*.crate

# The clone goes first, because Cargo would take a build of an earlier commit for the repository's.
install clone --path clone
install repository --git "file://$PWD/clone" howdah
install package --path howdah-*
cd "$work"
rm -rf sources

for route in repository clone package; do
    echo "Running from the $route (at $SECONDS s)"
    cd "$(mktemp -d -p "$work")"
    howdah=$work/$route/bin/howdah
    "$howdah" run "${size[@]}" --out results >/dev/null
    grep -Eq '"succeeded": [1-9]' results/summary.json
    cmp results/jobs.csv "${first:=$PWD/results/jobs.csv}"
done

if [[ -z ${1:-} ]]; then
    for scenario in $("$howdah" init --list | cut -d ' ' -f 1); do
        echo "Running $scenario (at $SECONDS s)"
        "$howdah" run "$scenario" >/dev/null
    done
fi
echo "Every route works (at $SECONDS s)"
