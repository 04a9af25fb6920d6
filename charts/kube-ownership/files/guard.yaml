# What the guard is asked about, by API group. Never Secrets: a request would carry their content.

# It is asked again about what these take along, unless it is a StatefulSet that deletes its claims.
others:
  apps: [statefulsets]
  argoproj.io: [applications, applicationsets]
  fluxcd.controlplane.io: [fluxinstances, resourcesets]
  helm.toolkit.fluxcd.io: [helmreleases]
  kustomize.toolkit.fluxcd.io: [kustomizations]

# It isn't asked again about what these take along, nor about what those in data-kinds.yaml do.
resources:
  "": [namespaces, persistentvolumeclaims, persistentvolumes]
  apiextensions.k8s.io: [customresourcedefinitions]

# It is asked about any custom resource with one of these, by which a manager tracks it.
trackingLabels:
  - app.kubernetes.io/instance
  - argocd.argoproj.io/instance
  - fluxcd.controlplane.io/name
  - helm.toolkit.fluxcd.io/name
  - kustomize.toolkit.fluxcd.io/name
  - resourceset.fluxcd.controlplane.io/name
trackingAnnotations:
  - argocd.argoproj.io/tracking-id
  - meta.helm.sh/release-name
# A resource is a custom one if its group has a dot, and is none of these.
builtInGroups:
  - admissionregistration.k8s.io
  - apiextensions.k8s.io
  - apiregistration.k8s.io
  - certificates.k8s.io
  - coordination.k8s.io
  - discovery.k8s.io
  - events.k8s.io
  - flowcontrol.apiserver.k8s.io
  - networking.k8s.io
  - node.k8s.io
  - rbac.authorization.k8s.io
  - resource.k8s.io
  - scheduling.k8s.io
  - storage.k8s.io

# Kubernetes' own, which only continue what somebody else began. They are named one by one, because kube-system also
# holds argocd-manager.
users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
accountsInKubeSystem:
  - cronjob-controller
  - daemon-set-controller
  - deployment-controller
  - endpoint-controller
  - endpointslice-controller
  - ephemeral-volume-controller
  - generic-garbage-collector
  - job-controller
  - namespace-controller
  - node-controller
  - persistent-volume-binder
  - pod-garbage-collector
  - replicaset-controller
  - replication-controller
  - resource-claim-controller
  - statefulset-controller
  - ttl-after-finished-controller
