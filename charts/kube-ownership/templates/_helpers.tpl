{{- define "kube-ownership.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* Short enough to take a suffix. */}}
{{- define "kube-ownership.fullname" -}}
{{- $name := include "kube-ownership.name" . -}}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- default $joined .Values.fullnameOverride | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "kube-ownership.serviceAccountName" -}}
{{- if .Values.serviceAccount.create -}}
{{- default (include "kube-ownership.fullname" .) .Values.serviceAccount.name -}}
{{- else -}}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name -}}
{{- end -}}
{{- end }}

{{- define "kube-ownership.selectorLabels" -}}
app.kubernetes.io/name: {{ include "kube-ownership.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kube-ownership.labels" -}}
{{ include "kube-ownership.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Takes root, and optionally suffix, labels and annotations. */}}
{{- define "kube-ownership.metadata" -}}
metadata:
  name: {{ include "kube-ownership.fullname" .root }}{{ .suffix }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge (dict) (.labels | default dict) (include "kube-ownership.labels" .root | fromYaml) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The settings file: config, with clusters and hub pointed at their mounted Secrets, and the guard's rules. */}}
{{- define "kube-ownership.settings" -}}
{{- $settings := deepCopy .Values.config -}}
{{- range .Values.clusters -}}
{{- $cluster := set (omit . "kubeconfigSecret") "kubeconfig" (printf "/etc/kube-ownership/clusters/%s/config" .name) -}}
{{- $_ := set $settings "clusters" (append ($settings.clusters | default list) $cluster) -}}
{{- end -}}
{{- with .Values.hub -}}
{{- $_ := set $settings "hub" (set (omit . "kubeconfigSecret") "kubeconfig" "/etc/kube-ownership/clusters/hub/config") -}}
{{- end -}}
{{- range $key, $value := pick (.Values.guard | default dict) "refuse" "exempt" -}}
{{- if $value -}}
{{- $_ := set $settings "guard" (set ($settings.guard | default dict) $key $value) -}}
{{- end -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end }}

{{/*
The guard's values as YAML, or nothing if it is off. `helm upgrade --reuse-values` brings none of their defaults.
It adds name, and mountedSecret unless the guard issues its own certificate.
*/}}
{{- define "kube-ownership.guard" -}}
{{- $given := deepCopy (.Values.guard | default dict) -}}
{{- if $given.enabled -}}
{{- $guard := mergeOverwrite (dict "mode" "audit" "port" 9443 "tls" (dict "certManager" dict)) $given -}}
{{- $_ := set $guard "customResources" (ne (toString $given.customResources) "false") -}}
{{- $_ := set $guard "name" (printf "%s-guard" (include "kube-ownership.fullname" .)) -}}
{{- $ofCertManager := ternary (printf "%s-tls" $guard.name) "" ($guard.tls.certManager.enabled | default false) -}}
{{- set $guard "mountedSecret" ($guard.tls.secretName | default $ofCertManager) | toYaml -}}
{{- end -}}
{{- end }}

{{/* A guard that denies holds deletions up while it is away, so it gets a second replica. */}}
{{- define "kube-ownership.replicas" -}}
{{- $guard := include "kube-ownership.guard" . | fromYaml -}}
{{- if kindIs "invalid" .Values.replicaCount -}}
{{- ternary 2 1 (eq ($guard.mode | default "") "deny") -}}
{{- else -}}
{{- int .Values.replicaCount -}}
{{- end -}}
{{- end }}
