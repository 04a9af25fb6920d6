#!/usr/bin/env bash
# Deletes the orphans that are listed at the end. Written by `kube-ownership cleanup`; read it before you run it.
#
# A program that reads an object through the API, rather than naming it in a spec, can't be seen. Such an object looks
# unused.
#
# It needs bash, kubectl and kube-ownership. It plans again, and refuses an object that is no longer in the plan or has
# changed since. Each object is first saved to a new folder that only you can read, SECRETS INCLUDED.
# `kubectl apply -f` restores a saved object, but not its dependents or a volume's data.
#
# Names are text, whatever they hold, and a plan may be empty.
# shellcheck disable=SC1003,SC1111,SC1112,SC2016,SC2317,SC2329
set -o pipefail
umask 077

cluster=UID
program=kube-ownership
cluster_flags=()
plan_flags=()

stop() {
    printf '%s Nothing was deleted.\n' "$1" >&2
    exit 2
}

[ -x "$program" ] || program=kube-ownership
current=$(kubectl "${cluster_flags[@]}" get namespace kube-system -o 'jsonpath={.metadata.uid}') ||
    stop "The cluster can't be identified."
[ "$current" = "$cluster" ] || stop 'This is another cluster than the one that was scanned.'
plan=$("$program" cleanup "${cluster_flags[@]}" "${plan_flags[@]}" -o uids) || stop 'Planning again failed.'
folder=$(mktemp -d kube-ownership-cleanup.XXXXXX) || stop "No folder can be made for the copies."
printf 'Copies are saved in %s, Secrets included.\n' "$PWD/$folder"

refused=()

refuse() {
    refused[$1]=yes
    printf 'refused %s: %s\n' "$2" "$3" >&2
}

# Leaves out what the server set, so that the copy can be applied.
save() {
    local patch='"metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"managedFields":null},"status":null'
    case $1 in /apis/batch/*/jobs/*) patch+=',"spec":{"manualSelector":true}' ;; esac
    kubectl "${cluster_flags[@]}" get --raw "$1" | kubectl patch --local -f - --type merge -p "{$patch}" -o json >"$2"
}

# NUMBER NAME UID PATH DELETE-OPTIONS [THE NUMBERS OF ITS USERS]
remove() {
    local number=$1 name=$2 uid=$3 path=$4 options=$5 user
    shift 5
    for user in "$@"; do
        if [ -n "${refused[user]}" ]; then
            refuse "$number" "$name" 'something that uses it was refused'
            return
        fi
    done
    if [[ $'\n'$plan$'\n' != *$'\n'"$uid"$'\n'* ]]; then
        refuse "$number" "$name" 'it is no longer in the plan'
    elif ! save "$path" "$folder/$number.json"; then
        rm -f "$folder/$number.json"
        refuse "$number" "$name" "it couldn't be saved"
    elif ! kubectl "${cluster_flags[@]}" delete --raw "$path" -f - <<<"$options" >/dev/null; then
        refuse "$number" "$name" "it has changed, or the server wouldn't delete it"
    else
        printf 'deleted %s; saved as %s.json\n' "$name" "$number"
    fi
}

remove 1 NAME UID PATH DELETE-OPTIONS

[ "${#refused[@]}" = 0 ]
