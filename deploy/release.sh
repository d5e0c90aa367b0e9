#!/bin/bash
# release.sh IMAGE VERSION FOLDER: writes install.yaml and the packed chart, both for IMAGE:VERSION.
set -euo pipefail
[ $# = 3 ] || { echo "Usage: release.sh IMAGE VERSION FOLDER" >&2; exit 2; }
image=$1 version=$2 out=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")" "$work/deploy"
cp -R "$(dirname "$0")/../crds" "$work/crds"
sed -i.old -E "s#(newName|repository): quorate\$#\1: $image#; s#(newTag|tag): dev\$#\1: \"$version\"#" \
  "$work/deploy/kustomization.yaml" "$work/deploy/chart/values.yaml"
rm "$work/deploy/chart/values.yaml.old"
mkdir -p "$out"
kubectl kustomize "$work/deploy" >"$out/install.yaml"
helm package "$work/deploy/chart" --version="$version" --app-version="$version" --destination="$out"
