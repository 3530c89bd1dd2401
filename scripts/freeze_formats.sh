#!/bin/sh
# Makes the samples by which the tests check that later releases still read a format. Run it once for each new format
# version, and leave the folders of released versions alone:
#
#   scripts/freeze_formats.sh target/debug/difa-profile fixtures/formats/v1
set -eu
[ $# -eq 2 ] || { echo "usage: $0 BINARY NEW_FOLDER" >&2; exit 2; }
difa=$(realpath "$1")
source=$(realpath "$(dirname "$0")/../fixtures/formats/Sample.java")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$2"
cd "$2"

"$difa" agent --output "$work"
javac -g --release 8 -cp "$work/difa-agent.jar" -d "$work/classes" "$source"
jar cfM "$work/sample.jar" -C "$work/classes" .
"$difa" instrument "$work/sample.jar" --output instrumented.jar
"$difa" run --store store --log logs -- java -cp instrumented.jar Sample 407 Missing
rm store/.gitignore
"$difa" show 407 --store store --format tsv > 407.tsv
