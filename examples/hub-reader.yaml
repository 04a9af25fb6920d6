# On a hub: all that a spoke's kube-ownership needs, with the `hub` setting.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-ownership-reader
rules:
  # For hub.argocdDestinations.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [list, watch]
  # For hub.fluxKubeConfigs.
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [list, watch]
