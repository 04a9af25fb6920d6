{{- if gt (int (include "kube-ownership.replicas" .)) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "kube-ownership.metadata" (dict "root" .) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kube-ownership.selectorLabels" . | nindent 6 }}
{{- end }}
