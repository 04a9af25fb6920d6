# The manifest now names a class, and the claim has another by default. That is refused, so `force` deletes the claim.
cluster:
- {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet, namespace: flux-system},
   spec: {url: 'https://git.example.com/fleet.git', ref: {branch: main}}}
- {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system, finalizers: [finalizers.fluxcd.io]},
   spec: {path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: fleet}, force: true},
   status: {conditions: [{type: Ready, status: 'True'}], inventory: {entries: [{id: shop_data__PersistentVolumeClaim, v: v1}]}}}
- {apiVersion: v1, kind: PersistentVolumeClaim,
   metadata: {name: data, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}},
   spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}, volumeName: pv-data, storageClassName: standard}, status: {phase: Bound, capacity: {storage: 10Gi}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: pv-data}, spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data}}, status: {phase: Bound}}
base:
  apps/data.yaml: |
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
head:
  apps/data.yaml: |
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}, storageClassName: fast}}
expect:
- exit 1
- PersistentVolumeClaim/shop/data DataLoss
