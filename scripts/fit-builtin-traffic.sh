#!/usr/bin/env bash
# Fits the built-in traffic models that come from the Hadoop model again, and keeps what each file has above its entry.
# HOWDAH may name the command to use.
set -euo pipefail
cd "$(dirname "$0")/.."
read -ra howdah <<<"${HOWDAH:-cargo run --quiet --release --}"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

for name in sort wordcount bayes hive-join hive-aggregation; do
    model=configs/traffic/$name.toml
    "${howdah[@]}" traffic fit scripts/builtin-traffic.toml --job "$name" --out "$scratch/$name.toml"
    { sed '/^\[\[entry]]/,$d' "$model" && sed -n '/^\[\[entry]]/,$p' "$scratch/$name.toml"; } >"$scratch/whole"
    cp "$scratch/whole" "$model"
done
