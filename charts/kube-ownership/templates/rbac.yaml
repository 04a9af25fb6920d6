{{- if .Values.rbac.create }}
{{- $name := include "kube-ownership.fullname" . }}
{{- $guard := include "kube-ownership.guard" . | fromYaml }}
{{- $issuesItsOwn := and $guard (not $guard.mountedSecret) }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (include "kube-ownership.serviceAccountName" .) "namespace" .Release.Namespace) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "kube-ownership.labels" . | nindent 4 }}
rules:
  {{- with .Values.rbac.readRules }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  # Not get: on every resource it would include nodes/proxy and pods/exec. Live reads are lists by name.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get]
  {{- end }}
  - apiGroups: [kube-ownership.dev]
    resources: [ownershipreports, clusterownershipreports]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  {{- if $issuesItsOwn }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $guard.name }}]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "kube-ownership.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- toYaml $subjects | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "kube-ownership.metadata" (dict "root" .) }}
rules:
  # Kubernetes can't limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-ownership]
    verbs: [get, patch]
  {{- if $guard }}
  # Its records of the deletions that it has allowed.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [list]
  {{- end }}
  {{- if $issuesItsOwn }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $guard.name }}]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "kube-ownership.metadata" (dict "root" .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  {{- toYaml $subjects | nindent 2 }}
{{- if .Values.rbac.aggregateToView }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-view
  labels:
    {{- include "kube-ownership.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [kube-ownership.dev]
    resources: [ownershipreports, clusterownershipreports]
    verbs: [get, list, watch]
{{- end }}
{{- end }}
