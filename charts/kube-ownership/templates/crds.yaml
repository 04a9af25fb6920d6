{{- if .Values.crds.install }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "labels" (include "kube-ownership.labels" $ | fromYaml) }}
{{- if and (eq $crd.spec.scope "Namespaced") (semverCompare ">=1.31.0-0" $.Capabilities.KubeVersion.Version) }}
{{- range $crd.spec.versions }}
{{- $_ := set . "selectableFields" (list (dict "jsonPath" ".status.membership") (dict "jsonPath" ".spec.subject.kind")) }}
{{- end }}
{{- end }}
{{- if $.Values.crds.keep }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
