{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "kube-ownership.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.dashboard.labels "annotations" .Values.dashboard.annotations) }}
data:
  kube-ownership.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
