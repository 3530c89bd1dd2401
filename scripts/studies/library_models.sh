#!/usr/bin/env bash
# Checks every library model against the JDK on the path (17 or later): see docs/library-models.md.
#
# Usage: library_models.sh WORK_FOLDER calls [METHODS SEED]
#        library_models.sh WORK_FOLDER chains CHAINS SEED
# DIFA_PROFILE names the binary if it is not on the path. The cases and findings.tsv stay in WORK_FOLDER.
set -euo pipefail
sources=$(cd "$(dirname "$0")/../../fixtures/library-models" && pwd)
difa=$(realpath "$(command -v "${DIFA_PROFILE:-difa-profile}")")
mkdir "${1:?name a folder to work in, which must not exist yet}"
cd "$1"
"$difa" agent --output . >/dev/null
javac -g -Xlint:all -Werror -cp difa-agent.jar -d classes "$sources"/*.java
java -cp classes:difa-agent.jar Check "$difa" "${2:?say calls or chains}" "${@:3}"
