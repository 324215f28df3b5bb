#!/bin/sh
# Makes the change in a new repository, and reviews it. Arguments go to `moot review`.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
echo "The repository is in $PWD" >&2
git init -q -b main
cp "$here/before/shop.py" .
git add shop.py
git -c user.name=example -c user.email=example@example.com -c commit.gpgsign=false \
  commit -q --no-verify -m "Add the shop"
cp "$here/after/shop.py" .
PATH="$here:$PATH" exec moot review --config "$here/moot.toml" -m recording "$@"
