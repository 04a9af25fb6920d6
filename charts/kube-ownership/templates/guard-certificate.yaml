{{- with $guard := include "kube-ownership.guard" . | fromYaml }}
{{- $metadata := include "kube-ownership.metadata" (dict "root" $ "suffix" "-guard") }}
{{- if $guard.tls.certManager.enabled }}
{{- $issuer := $guard.tls.certManager.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "kind" "Issuer" "name" $guard.name }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ $metadata }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ $metadata }}
spec:
  secretName: {{ $guard.mountedSecret | quote }}
  commonName: kube-ownership guard
  dnsNames: [{{ include "kube-ownership.fullname" $ }}.{{ $.Release.Namespace }}.svc]
  issuerRef:
    {{- toYaml $issuer | nindent 4 }}
{{- else if not $guard.mountedSecret }}
# The guard fills it. It ships empty, because Kubernetes can't limit create to one name.
apiVersion: v1
kind: Secret
{{ $metadata }}
type: Opaque
{{- end }}
{{- end }}
