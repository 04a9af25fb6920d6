apiVersion: v1
kind: Service
{{ include "kube-ownership.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  selector:
    {{- include "kube-ownership.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.service.port }}, targetPort: metrics}
    {{- with include "kube-ownership.guard" . | fromYaml }}
    - {name: guard, port: {{ int .port }}, targetPort: guard}
    {{- end }}
