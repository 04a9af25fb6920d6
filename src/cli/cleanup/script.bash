#!/usr/bin/env bash
# Deletes the orphans that are listed at the end. Written by `kube-ownership cleanup`; read it before you run it.
#
# A program that reads an object through the API, without its name in any spec or annotation, can't be seen. Such an
# object looks unused.
#
# It needs bash, kubectl and kube-ownership. It plans again whenever its plan is five seconds old, and refuses an object
# that is no longer in the plan or has changed. Each object is first saved to a new folder that only you can read,
# SECRETS INCLUDED. `kubectl create -f FOLDER` restores the saved objects, but not their dependents or a volume's data.
#
# Names are text, whatever they hold, and a plan may be empty.
# shellcheck disable=SC1003,SC1111,SC1112,SC2016,SC2317,SC2329
set -o pipefail
umask 077

cluster=UID
program=kube-ownership
cluster_flags=()
plan_flags=()

# By number. An object stays in `held` until it is deleted or refused.
held=() names=() uids=() paths=() options=() users=() refused=()
deleted=0

# NUMBER NAME UID RESOURCE-VERSION PATH DELETE-OPTIONS THE-NUMBERS-OF-ITS-USERS
hold() {
    held[$1]="$3 $4" names[$1]=$2 uids[$1]=$3 paths[$1]=$5 options[$1]=$6 users[$1]=$7
}

kube() {
    kubectl "${cluster_flags[@]}" "$@"
}

say_how_to_restore() {
    [ "$deleted" != 0 ] || return 0
    printf 'To restore them:'
    printf ' %q' kubectl "${cluster_flags[@]}" create -f "$PWD/$folder"
    printf '\n'
}

stop() {
    printf '%s Nothing%s was deleted.\n' "$1" "$([ "$deleted" = 0 ] || echo ' more')" >&2
    say_how_to_restore
    exit 2
}

# Only for what it still holds, so that what was refused counts as staying, and protects what it uses.
plan_again() {
    plan=$(printf '%s\n' "${held[@]}" | "$program" cleanup "${cluster_flags[@]}" "${plan_flags[@]}" --held -o uids) ||
        stop 'Planning again failed.'
    fresh_until=$((SECONDS + 5))
}

is_planned() {
    [ "$SECONDS" -lt "$fresh_until" ] || plan_again
    [[ $'\n'$plan$'\n' == *$'\n'"${uids[$1]}"$'\n'* ]]
}

refuse() {
    refused[$1]=yes
    unset "held[$1]"
    # The plan took it for gone.
    [[ $'\n'$plan$'\n' != *$'\n'"${uids[$1]}"$'\n'* ]] || fresh_until=0
    printf 'refused %s: %s\n' "${names[$1]}" "$2" >&2
}

# Leaves out what the server set, so that the copy can be created again.
save() {
    local patch='"metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"managedFields":null},"status":null'
    case $1 in /apis/batch/*/jobs/*) patch+=',"spec":{"manualSelector":true}' ;; esac
    kube get --raw "$prefix$1" | kubectl patch --local -f - --type merge -p "{$patch}" -o json >"$2"
}

# Prints the object, if this very one still exists.
lingering() {
    local object
    object=$(kube get --raw "$prefix${paths[$1]}" 2>/dev/null) && [[ $object == *"\"${uids[$1]}\""* ]] && printf %s "$object"
}

remove() {
    local number=$1 user file
    # Numbered backwards, so that what is used is restored before its users.
    printf -v file '%s/%06d.json' "$folder" $((${#names[@]} + 1 - number))
    for user in ${users[number]}; do
        if [ -n "${refused[user]}" ]; then
            refuse "$number" 'something that uses it was refused'
            return
        fi
    done
    if ! is_planned "$number"; then
        refuse "$number" 'it has changed, or is no longer in the plan'
    elif ! save "${paths[number]}" "$file"; then
        rm -f "$file"
        refuse "$number" "it couldn't be saved"
    # Saving can take long.
    elif ! is_planned "$number"; then
        rm -f "$file"
        refuse "$number" 'it has changed, or is no longer in the plan'
    elif ! kube delete --raw "$prefix${paths[number]}" -f - <<<"${options[number]}" >/dev/null; then
        lingering "$number" >/dev/null && rm -f "$file"
        refuse "$number" "it has changed, or the server wouldn't delete it"
    else
        unset "held[$number]"
        deleted=$((deleted + 1))
        if [[ $(lingering "$number") == *'"deletionTimestamp"'* ]]; then
            printf 'terminating %s, which waits for a finalizer or a grace period; saved as %s\n' "${names[number]}" "${file##*/}"
        else
            printf 'deleted %s; saved as %s\n' "${names[number]}" "${file##*/}"
        fi
    fi
}

run() {
    local current server number
    [ -x "$program" ] || program=kube-ownership
    current=$(kube get namespace kube-system -o 'jsonpath={.metadata.uid}') || stop "The cluster can't be identified."
    [ "$current" = "$cluster" ] || stop 'This is another cluster than the one that was scanned.'
    # `--raw` drops the path of the server's URL, such as Rancher's /k8s/clusters/ID. A Pod has no kubeconfig, and no path.
    server=$(kube config view --minify -o 'jsonpath={.clusters[0].cluster.server}' 2>/dev/null)
    prefix=
    [[ ${server%/} =~ ^[a-z]+://[^/]*(/.*)$ ]] && prefix=${BASH_REMATCH[1]}
    plan_again
    folder=$(mktemp -d kube-ownership-cleanup.XXXXXX) || stop "No folder can be made for the copies."
    printf 'Copies are saved in %s, Secrets included.\n' "$PWD/$folder"
    for number in "${!names[@]}"; do
        remove "$number"
    done
    say_how_to_restore
    [ "${#refused[@]}" = 0 ]
}

hold 1 NAME UID RESOURCE-VERSION PATH DELETE-OPTIONS USERS

run
