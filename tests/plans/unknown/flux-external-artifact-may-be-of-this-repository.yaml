# Nothing says which files the ExternalArtifact is made of, and a claim's file goes that no other manager reads.
cluster:
- {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet, namespace: flux-system},
   spec: {url: 'https://git.example.com/fleet.git', ref: {branch: main}}}
- {apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: shop, namespace: flux-system}}
- {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop, namespace: flux-system, finalizers: [finalizers.fluxcd.io]},
   spec: {path: ./, prune: true, sourceRef: {kind: ExternalArtifact, name: shop}},
   status: {conditions: [{type: Ready, status: 'True'}], inventory: {entries: [{id: shop_data__PersistentVolumeClaim, v: v1}]}}}
- {apiVersion: v1, kind: PersistentVolumeClaim,
   metadata: {name: data, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-system}},
   spec: {volumeName: pv-data}, status: {phase: Bound}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: pv-data}, spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data}}}
base:
  shop/claim.yaml: |
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}
  README.md: The fleet.
head:
  shop/claim.yaml: null
expect:
- exit 1
- Kustomization/flux-system/shop NotRendered
