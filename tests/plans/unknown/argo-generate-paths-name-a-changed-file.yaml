# The Application says that its plugin reads another folder too, and a file there changes.
cluster:
- {apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}}
- {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd}, spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}}
- {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io],
     annotations: {argocd.argoproj.io/manifest-generate-paths: '.;/shared'}},
   spec: {project: default, destination: {server: 'https://kubernetes.default.svc', namespace: shop},
     source: {repoURL: 'https://git.example.com/fleet.git', targetRevision: main, path: shop, plugin: {name: build}}, syncPolicy: {automated: {prune: true}}},
   status: {controllerNamespace: argocd, reconciledAt: '2026-01-01T00:00:00Z', sync: {status: Synced},
     resources: [{version: v1, kind: PersistentVolumeClaim, namespace: shop, name: data, status: Synced}, {version: v1, kind: ConfigMap, namespace: shop, name: settings, status: Synced}]}}
- {apiVersion: v1, kind: PersistentVolumeClaim,
   metadata: {name: data, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: 'shop:/PersistentVolumeClaim:shop/data'}, uid: claim-data},
   spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: shop-data}, status: {phase: Bound}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: shop-data}, spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data, uid: claim-data}},
   status: {phase: Bound}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:shop/settings'}}}
base:
  shop/claim.yaml: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  shop/settings.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {mode: a}
  shop/kustomization.yaml: |
    resources: [claim.yaml, settings.yaml]
  shared/sizes.env: SIZE=1
  other/sizes.env: SIZE=1
head:
  shared/sizes.env: SIZE=2
expect:
- exit 1
- Application/argocd/shop NotRendered
