apiVersion: v1
kind: ConfigMap
{{ include "kube-ownership.metadata" (dict "root" .) }}
data:
  settings.yaml: |
    {{- include "kube-ownership.settings" . | nindent 4 }}
