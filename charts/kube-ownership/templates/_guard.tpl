{{/* The conditions of the guard's webhook, in CEL. One that fails to evaluate would refuse, so each field is tested first. */}}

{{/* Takes a list of globs, and gives a regular expression that matches what any of them does. */}}
{{- define "kube-ownership.globsAsRegex" -}}
{{- $alternatives := list -}}
{{- range . -}}
  {{- $regex := "" -}}
  {{- $braces := 0 -}}
  {{- $inClass := false -}}
  {{- $previous := "" -}}
  {{- range $character := splitList "" . -}}
    {{- $piece := regexQuoteMeta $character -}}
    {{- if $inClass -}}
      {{- if and (eq $previous "[") (has $character (list "!" "^")) -}}{{- $piece = "^" -}}
      {{- else if and (eq $character "]") (ne $previous "[") -}}{{- $piece = "]" -}}{{- $inClass = false -}}
      {{- end -}}
    {{- else if eq $previous "\\" -}}{{- $character = "" -}}
    {{- else if eq $character "\\" -}}{{- $piece = "" -}}
    {{- else if eq $character "*" -}}{{- $piece = ".*" -}}
    {{- else if eq $character "?" -}}{{- $piece = "." -}}
    {{- else if eq $character "[" -}}{{- $piece = "[" -}}{{- $inClass = true -}}
    {{- else if eq $character "{" -}}{{- $piece = "(" -}}{{- $braces = add1 $braces -}}
    {{- else if and (eq $character "}") (gt $braces 0) -}}{{- $piece = ")" -}}{{- $braces = sub $braces 1 -}}
    {{- else if and (eq $character ",") (gt $braces 0) -}}{{- $piece = "|" -}}
    {{- end -}}
    {{- $regex = print $regex $piece -}}
    {{- $previous = $character -}}
  {{- end -}}
  {{- $alternatives = append $alternatives $regex -}}
{{- end -}}
^({{ join "|" $alternatives }})$
{{- end }}

{{/* Takes plurals by group, and gives whether the request is for one of those. */}}
{{- define "kube-ownership.isOneOf" -}}
{{- $names := list -}}
{{- range $group, $plurals := . -}}
{{- range $plurals -}}
{{- $names = append $names (printf "%s/%s" $group .) -}}
{{- end -}}
{{- end -}}
(request.resource.group + '/' + request.resource.resource) in {{ toJson $names }}
{{- end }}

{{/* Takes an annotation's key, and gives its trimmed value, or an empty text. */}}
{{- define "kube-ownership.annotation" -}}
(has(oldObject.metadata.annotations) && '{{ . }}' in oldObject.metadata.annotations ? oldObject.metadata.annotations['{{ . }}'].trim() : '')
{{- end }}

{{/* Takes files/guard.yaml, and gives whether the object is a custom resource that a manager tracks. */}}
{{- define "kube-ownership.isTrackedCustomResource" -}}
request.resource.group.contains('.') && !(request.resource.group in {{ toJson .builtInGroups }})
&& (has(oldObject.metadata.labels) && {{ toJson .trackingLabels }}.exists(key, key in oldObject.metadata.labels)
|| has(oldObject.metadata.annotations) && {{ toJson .trackingAnnotations }}.exists(key, key in oldObject.metadata.annotations))
{{- end }}

{{/*
Whether a request must wait for the guard: it can't be undone, and has no way past. Takes root, and resources by group.
src/impact/guard/attempt.rs says the same, for a guard that runs but has no ruling.
*/}}
{{- define "kube-ownership.mustWait" -}}
{{- $settings := include "kube-ownership.settings" .root | fromYaml -}}
{{- $isClaim := include "kube-ownership.isOneOf" (dict "" (list "persistentvolumeclaims")) -}}
{{- $isVolume := include "kube-ownership.isOneOf" (dict "" (list "persistentvolumes")) -}}
{{- $isSet := include "kube-ownership.isOneOf" (dict "apps" (list "statefulsets")) -}}
{{- $isCrd := include "kube-ownership.isOneOf" (dict "apiextensions.k8s.io" (list "customresourcedefinitions")) -}}
{{- $data := printf "%s.lowerAscii()" (include "kube-ownership.annotation" "kube-ownership.dev/data") -}}
{{- $phase := "(has(oldObject.status) && has(oldObject.status.phase) ? oldObject.status.phase : '')" -}}
{{- $policy := "oldObject.spec.persistentVolumeClaimRetentionPolicy" -}}
({{ include "kube-ownership.isOneOf" .resources }}
|| {{ $isSet }} && has({{ $policy }}) && has({{ $policy }}.whenDeleted) && {{ $policy }}.whenDeleted == 'Delete')
&& !({{ include "kube-ownership.annotation" "kube-ownership.dev/allow-deletion" }} in [oldObject.metadata.uid, oldObject.metadata.name])
&& {{ $data }} != 'false'
&& !({{ $isClaim }} && (!has(oldObject.spec.volumeName) || {{ $phase }} == 'Lost'))
&& !({{ $isVolume }} && (oldObject.spec.persistentVolumeReclaimPolicy == 'Retain' || {{ $phase }} == 'Released'))
&& !(has(request.namespace) && request.namespace == {{ toJson .root.Release.Namespace }})
&& !({{ $isCrd }} && oldObject.spec.group == 'kube-ownership.dev')
{{- with $settings.scratchNamespaces }}
{{- $regex := include "kube-ownership.globsAsRegex" . | toJson }}
&& !({{ $data }} != 'true' && (has(request.namespace) && request.namespace.matches({{ $regex }})
|| {{ $isVolume }} && has(oldObject.spec.claimRef) && has(oldObject.spec.claimRef.namespace) && oldObject.spec.claimRef.namespace.matches({{ $regex }})))
{{- end }}
{{- with ($settings.guard | default dict).exempt }}
{{- $regex := include "kube-ownership.globsAsRegex" . | toJson }}
&& !(has(request.userInfo.username) && request.userInfo.username.matches({{ $regex }}))
&& !(has(request.userInfo.groups) && request.userInfo.groups.exists(group, group.matches({{ $regex }})))
{{- end }}
{{- end }}

{{/* What both of the webhook's entries have. Takes root, guard, path, condition, and a list of resources by group. */}}
{{- define "kube-ownership.webhook" -}}
{{- $builtIn := .root.Files.Get "files/guard.yaml" | fromYaml }}
{{- $skipped := $builtIn.users }}
{{- range $builtIn.accountsInKubeSystem }}
{{- $skipped = append $skipped (printf "system:serviceaccount:kube-system:%s" .) }}
{{- end -}}
admissionReviewVersions: [v1]
# It records an Event, but not for a dry run.
sideEffects: NoneOnDryRun
clientConfig:
  service:
    name: {{ include "kube-ownership.fullname" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
    port: {{ int .guard.port }}
    path: {{ .path }}
  {{- /* Otherwise it is left out, so that what the guard or cert-manager writes survives a sync. */}}
  {{- with .guard.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
matchConditions:
  - name: not-terminating
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: not-by-kubernetes
    expression: {{ printf "!(request.userInfo.username in %s)" (toJson $skipped) | quote }}
  - name: not-by-a-node
    expression: "!has(request.userInfo.groups) || !('system:nodes' in request.userInfo.groups)"
  - name: for-this-entry
    expression: |-
      {{- .condition | nindent 6 }}
rules:
  {{- range .resources }}
  {{- range $group, $plurals := . }}
  - {operations: [DELETE], apiGroups: [{{ quote $group }}], apiVersions: ["*"], scope: "*", resources: {{ toJson $plurals }}}
  {{- end }}
  {{- end }}
{{- end }}
