#!/bin/sh
# Asks what an edit would break, over the socket. The daemon serves reflection: no proto is needed.
# Needs grpcurl and jq.   usage: grpcurl.sh WORKSPACE EDIT-FILE
set -eu
target=unix://$(shadowctl start --json | jq -r '.socket_path | split("/") | map(@uri) | join("/")')

grpcurl -plaintext -authority localhost "$target" list

jq -n --arg workspace "$(cd "$1" && pwd)" --rawfile text "$2" '{open: {$workspace}, edit: {$text}}' |
    grpcurl -plaintext -authority localhost -d @ "$target" shadowd.v1.ShadowService/TryEdit |
    jq -r '.report.introduced[]? | "\(.path):\(.line): \(.message)"'
