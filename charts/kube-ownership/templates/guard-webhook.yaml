{{- with $guard := include "kube-ownership.guard" . | fromYaml }}
{{- if semverCompare "<1.28.0-0" $.Capabilities.KubeVersion.Version }}
{{- fail "the guard needs Kubernetes 1.28 or later, for a webhook's matchConditions" }}
{{- end }}
{{- $builtIn := $.Files.Get "files/guard.yaml" | fromYaml }}
{{- $irreversible := $builtIn.resources }}
{{- range $group, $plurals := $.Files.Get "files/data-kinds.yaml" | fromYaml }}
{{- $_ := set $irreversible $group (values $plurals | sortAlpha) }}
{{- end }}
{{- range $guard.extraResources }}
{{- $parts := splitList "." . }}
{{- $group := rest $parts | join "." }}
{{- $_ := set $irreversible $group (append (get $irreversible $group | default list) (first $parts) | uniq) }}
{{- end }}
{{- $resources := list $irreversible $builtIn.others }}
{{- $asked := printf "%s\n|| %s" (include "kube-ownership.isOneOf" $irreversible) (include "kube-ownership.isOneOf" $builtIn.others) }}
{{- if $guard.customResources }}
{{- $resources = append $resources (dict "*" (list "*")) }}
{{- $asked = printf "%s\n|| %s" $asked (include "kube-ownership.isTrackedCustomResource" $builtIn) }}
{{- end }}
{{- $failsClosed := and (eq $guard.mode "deny") (not $guard.failOpen) }}
{{- $mustWait := include "kube-ownership.mustWait" (dict "root" $ "resources" $irreversible) }}
{{- if $failsClosed }}
{{- $asked = printf "(%s)\n&& !(%s)" $asked $mustWait }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $guard.name }}
  labels:
    {{- include "kube-ownership.labels" $ | nindent 4 }}
  annotations:
    # A sync that drops both this and a claim is refused at the claim, and so never gets here.
    argocd.argoproj.io/sync-options: PruneLast=true
    {{- if $guard.tls.certManager.enabled }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $guard.name }}
    {{- end }}
webhooks:
  - name: guard.kube-ownership.dev
    failurePolicy: Ignore
    timeoutSeconds: 5
    {{- include "kube-ownership.webhook" (dict "root" $ "guard" $guard "path" "/validate" "condition" $asked "resources" $resources) | nindent 4 }}
  {{- if $failsClosed }}
  - name: irreversible.guard.kube-ownership.dev
    failurePolicy: Fail
    timeoutSeconds: 10
    {{- $resources = list $irreversible (pick $builtIn.others "apps") }}
    {{- include "kube-ownership.webhook" (dict "root" $ "guard" $guard "path" "/validate/irreversible" "condition" $mustWait "resources" $resources) | nindent 4 }}
  {{- end }}
{{- end }}
