{{- with $guard := include "kube-ownership.guard" . | fromYaml }}
{{- if semverCompare "<1.28.0-0" $.Capabilities.KubeVersion.Version }}
{{- fail "the guard needs Kubernetes 1.28 or later, for a webhook's matchConditions" }}
{{- end }}
{{- $builtIn := $.Files.Get "files/guard.yaml" | fromYaml }}
{{- $resources := $builtIn.resources }}
{{- range $guard.extraResources }}
{{- $parts := splitList "." . }}
{{- $group := rest $parts | join "." }}
{{- $_ := set $resources $group (append (get $resources $group | default list) (first $parts) | uniq) }}
{{- end }}
{{- $skipped := $builtIn.users }}
{{- range $builtIn.accountsInKubeSystem }}
{{- $skipped = append $skipped (printf "system:serviceaccount:kube-system:%s" .) }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $guard.name }}
  labels:
    {{- include "kube-ownership.labels" $ | nindent 4 }}
  {{- if $guard.tls.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $guard.name }}
  {{- end }}
webhooks:
  - name: guard.kube-ownership.dev
    admissionReviewVersions: [v1]
    # It records an Event, but not for a dry run.
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service:
        name: {{ include "kube-ownership.fullname" $ }}
        namespace: {{ $.Release.Namespace | quote }}
        port: {{ int $guard.port }}
        path: /validate
      {{- /* Otherwise it is left out, so that what the guard or cert-manager writes survives a sync. */}}
      {{- with $guard.tls.caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
    matchConditions:
      - name: not-terminating
        expression: "!has(oldObject.metadata.deletionTimestamp)"
      - name: not-by-kubernetes
        expression: {{ printf "!(request.userInfo.username in %s)" (toJson $skipped) | quote }}
      - name: not-by-a-node
        expression: "!has(request.userInfo.groups) || !('system:nodes' in request.userInfo.groups)"
    rules:
      {{- range $group, $plurals := $resources }}
      - {operations: [DELETE], apiGroups: [{{ quote $group }}], apiVersions: ["*"], scope: "*", resources: {{ toJson $plurals }}}
      {{- end }}
{{- end }}
