{{- $guard := include "kube-ownership.guard" . | fromYaml }}
{{- $others := .Values.clusters }}
{{- with .Values.hub }}
{{- $others = append $others (dict "name" "hub" "kubeconfigSecret" .kubeconfigSecret) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "kube-ownership.metadata" (dict "root" .) }}
spec:
  replicas: {{ include "kube-ownership.replicas" . }}
  selector:
    matchLabels:
      {{- include "kube-ownership.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "kube-ownership.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/settings: {{ include "kube-ownership.settings" . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "kube-ownership.serviceAccountName" . }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: kube-ownership
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - run
            # Even one replica overlaps with its successor during a rollout.
            - --leader-elect
            - --listen=:8080
            - --config=/etc/kube-ownership/settings/settings.yaml
            - --settle={{ .Values.settle }}
            - --write-rate={{ int .Values.writeRate }}
            - --read-rate={{ int .Values.readRate }}
            - --log-format={{ .Values.logFormat }}
            {{- with .Values.reportNamespace }}
            - --report-namespace={{ . }}
            {{- end }}
            {{- if eq (.Values.reportPlacement | default "subject") "destination" }}
            - --report-placement=destination
            {{- end }}
            {{- if .Values.unmanaged }}
            - --unmanaged
            {{- end }}
            {{- with $guard }}
            - --guard={{ .mode }}
            - --guard-listen=:{{ int .port }}
            {{- if .failOpen }}
            - --guard-fail-open
            {{- end }}
            {{- if .mountedSecret }}
            - --guard-tls-dir=/etc/kube-ownership/guard
            {{- else }}
            - --guard-name={{ .name }}
            {{- end }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: {{ .Values.logLevel }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- with $guard }}
            - {name: guard, containerPort: {{ int .port }}}
            {{- end }}
          {{- if and $guard (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
          # It goes on answering until the API server has stopped sending it requests.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/kube-ownership/settings, readOnly: true}
            {{- /* No subPath: the kubelet wouldn't update a rotated Secret behind one. */}}
            {{- range $others }}
            - {name: cluster-{{ .name }}, mountPath: /etc/kube-ownership/clusters/{{ .name }}, readOnly: true}
            {{- end }}
            {{- if $guard.mountedSecret }}
            - {name: guard, mountPath: /etc/kube-ownership/guard, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "kube-ownership.fullname" . }}
        {{- range $others }}
        - name: cluster-{{ .name }}
          secret:
            secretName: {{ .kubeconfigSecret.name | quote }}
            items:
              - {key: {{ .kubeconfigSecret.key | default "config" | quote }}, path: config}
            # One cluster's missing credentials are a gap, and don't keep the Pod from starting.
            optional: true
        {{- end }}
        {{- with $guard.mountedSecret }}
        - name: guard
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if and (gt (int (include "kube-ownership.replicas" .)) 1) (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "kube-ownership.selectorLabels" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with index $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
