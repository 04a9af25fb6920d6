# A pipeline publishes this repository as an OCI artifact, whose metadata says so. A claim's file goes.
cluster:
- {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop, namespace: flux-system},
   spec: {url: 'oci://registry.example.com/shop', ref: {tag: latest}},
   status: {artifact: {metadata: {org.opencontainers.image.source: 'https://git.example.com/fleet.git'}}}}
- {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop, namespace: flux-system, finalizers: [finalizers.fluxcd.io]},
   spec: {path: ./, prune: true, sourceRef: {kind: OCIRepository, name: shop}},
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
