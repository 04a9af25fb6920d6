# A claim that is marked never to be pruned, in a Namespace that is in Git too: as in `make demo`, without what no rule reads.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {namespace: argocd, name: default}
spec:
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: argocd, name: billing}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: billing}
  syncPolicy: {automated: {prune: true}}
status:
  resources:
  - {kind: Namespace, name: billing, status: Synced}
  - {kind: PersistentVolumeClaim, namespace: billing, name: invoices, status: Synced}
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  annotations: {argocd.argoproj.io/tracking-id: "billing:/Namespace:billing/billing"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  namespace: billing
  name: invoices
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/tracking-id: billing:/PersistentVolumeClaim:billing/invoices
spec: {volumeName: billing-invoices}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: billing-invoices}
spec:
  claimRef: {namespace: billing, name: invoices}
  persistentVolumeReclaimPolicy: Delete
