{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "kube-ownership.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels:
      {{- include "kube-ownership.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: 8080, protocol: TCP}
      {{- with .Values.networkPolicy.ingressFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- with include "kube-ownership.guard" . | fromYaml }}
    # From anywhere: the API server is no Pod, so no selector can name it.
    - ports:
        - {port: {{ int .port }}, protocol: TCP}
    {{- end }}
  egress:
    {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
{{- end }}
