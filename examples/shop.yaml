# The shop of `make demo`, from `kubectl get --show-managed-fields -o yaml`, without what no rule reads.
apiVersion: v1
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: '2026-12-25T20:28:18Z'
    labels:
      kubernetes.io/metadata.name: argocd
    managedFields:
    - manager: kubectl-create
    name: argocd
    uid: 4c128377-410e-43e5-9ef9-97c37b7c07a5
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: '2026-12-25T20:28:24Z'
    labels:
      kubernetes.io/metadata.name: flux-system
    managedFields:
    - manager: kubectl-create
    name: flux-system
    uid: 5ce11531-920c-4d04-901e-8096ae1b8b9a
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: '2026-12-25T20:28:21Z'
    labels:
      kubernetes.io/metadata.name: shop
    managedFields:
    - manager: argocd-controller
    name: shop
    uid: f25f50bd-b7ce-403c-9c82-66842a43b993
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    labels:
      kubernetes.io/metadata.name: search
    managedFields:
    - manager: argocd-controller
    name: search
    uid: 991b79e4-6309-43de-ac97-fbd779fce5a1
- apiVersion: argoproj.io/v1alpha1
  kind: AppProject
  metadata:
    name: default
    namespace: argocd
    uid: 0b1f6c0e-5d0a-4c53-9a57-3c1d7f2e8a41
  spec:
    clusterResourceWhitelist:
    - group: '*'
      kind: '*'
    destinations:
    - name: '*'
      namespace: '*'
      server: '*'
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-application-controller
    - manager: kubectl-create
    name: search
    namespace: argocd
    uid: e030e91c-44c7-489b-9c75-419b039ae04e
  spec:
    destination:
      namespace: search
      server: https://kubernetes.default.svc
    project: default
  status:
    controllerNamespace: argocd
    reconciledAt: '2026-12-25T20:28:22Z'
    resources:
    - kind: Service
      name: index
      namespace: search
      status: Synced
      version: v1
    - group: apps
      kind: Deployment
      name: index
      namespace: search
      status: Synced
      version: v1
    sync:
      comparedTo:
        destination:
          namespace: search
          server: https://kubernetes.default.svc
      status: Synced
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    creationTimestamp: '2026-12-25T20:28:20Z'
    managedFields:
    - manager: kubectl-create
    - manager: argocd-application-controller
    name: shop
    namespace: argocd
    uid: 3e069ef0-9921-45f3-817e-a896da8c68df
  spec:
    destination:
      namespace: shop
      server: https://kubernetes.default.svc
    project: default
  status:
    controllerNamespace: argocd
    reconciledAt: '2026-12-25T20:28:26Z'
    resources:
    - kind: ConfigMap
      name: flags
      namespace: shop
      status: Synced
      version: v1
    - kind: ConfigMap
      name: old-settings
      namespace: shop
      requiresPruning: true
      status: OutOfSync
      version: v1
    - kind: Service
      name: web
      namespace: shop
      status: Synced
      version: v1
    - group: apps
      kind: Deployment
      name: web
      namespace: shop
      status: Synced
      version: v1
    - group: apps
      kind: StatefulSet
      name: db
      namespace: shop
      status: Synced
      version: v1
    sync:
      comparedTo:
        destination:
          namespace: shop
          server: https://kubernetes.default.svc
      status: OutOfSync
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    creationTimestamp: '2026-12-25T20:28:26Z'
    generation: 1
    managedFields:
    - manager: kubectl-create
    name: platform
    namespace: flux-system
    uid: d6b08a61-7c40-4ccc-8ff8-25c07baa4be4
  spec:
    force: false
    interval: 10m
    prune: false
    sourceRef:
      kind: GitRepository
      name: source
  status:
    conditions:
    - lastTransitionTime: '2026-01-01T00:00:00Z'
      message: ''
      reason: ReconciliationSucceeded
      status: 'True'
      type: Ready
    inventory:
      entries:
      - id: shop_quotas__ConfigMap
        v: v1
      - id: shop_flags__ConfigMap
        v: v1
    observedGeneration: -1
- apiVersion: v1
  data:
    application.resourceTrackingMethod: annotation
  kind: ConfigMap
  metadata:
    creationTimestamp: '2026-12-25T20:28:18Z'
    labels:
      app.kubernetes.io/part-of: argocd
    managedFields:
    - manager: kubectl-create
    name: argocd-cm
    namespace: argocd
    uid: 4a5fc42e-8381-42af-b895-cbe6bd68bc20
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: coupons:rbac.authorization.k8s.io/ClusterRole:shop/coupons:reader
    creationTimestamp: '2026-12-25T20:28:23Z'
    managedFields:
    - manager: argocd
    - manager: argocd-controller
    name: coupons:reader
    uid: d4863081-8fa4-4c0d-bc8c-188c63378411
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:/ConfigMap:shop/flags
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: flags
    namespace: shop
    uid: 0da7b18c-dd01-4a12-8b62-92ea41db36db
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:/ConfigMap:shop/old-settings
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: old-settings
    namespace: shop
    uid: 6da9c016-3fbc-416c-9392-34bd6945b8aa
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDQXkyT01RckRNQXhGcjJMVU5XN0k2cmszS0hUeUloeVZtRnF5aU54QUNMMTdrN1RqZng4ZWJ3TkJKZ2lRTUUwRTNUbE5NUjNNcHFvN1dtaTJYQVhDMEFHajVDZFoyMS92ZlpTTHU5ZjNuQ2k0VTlBM1lpM1l5SG9zNWJvaWx5aW8rZkZUQkllcTFpOURsRmVXTWJnYmFha3JrN1FvVEExSGJCaWlPSGRrL0oxUjRQTUZBcko0czZjQUFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: '2026-12-25T20:28:26Z'
    labels:
      modifiedAt: '1798230506'
      name: cache
      owner: helm
      status: deployed
      version: '1'
    managedFields:
    - manager: Helm
    name: sh.helm.release.v1.cache.v1
    namespace: shop
    uid: d2dac21d-65ca-47c9-b004-eccae32ce862
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:/Service:shop/web
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: web
    namespace: shop
    uid: 89dde0cb-886a-4d16-b03d-256d8dddc6fb
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      meta.helm.sh/release-name: cache
      meta.helm.sh/release-namespace: shop
    creationTimestamp: '2026-12-25T20:28:26Z'
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - manager: helm
    name: cache
    namespace: shop
    uid: 58ead6f4-5d27-4398-9224-77645c54cdf0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: coupons:apps/Deployment:shop/coupons
    creationTimestamp: '2026-12-25T20:28:23Z'
    managedFields:
    - manager: argocd-controller
    name: coupons
    namespace: shop
    uid: e1780b21-21d9-42be-b3d7-a9582589b4a7
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:apps/Deployment:shop/web
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: web
    namespace: shop
    uid: 9dcbc786-b854-4972-b351-ea2e98ad08e2
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:apps/StatefulSet:shop/db
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: db
    namespace: shop
    uid: 4a92ccb5-aeeb-4b79-aa5d-c4055e11be49
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      meta.helm.sh/release-name: cache
      meta.helm.sh/release-namespace: shop
    creationTimestamp: '2026-12-25T20:28:26Z'
    labels:
      app: cache
      pod-template-hash: 6779754ff5
    managedFields:
    - manager: kube-controller-manager
    name: cache-6779754ff5
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: cache
      uid: 58ead6f4-5d27-4398-9224-77645c54cdf0
    uid: fc9480bb-f98d-472e-8008-ca6d69c53050
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: coupons:apps/Deployment:shop/coupons
    creationTimestamp: '2026-12-25T20:28:23Z'
    labels:
      app: coupons
      pod-template-hash: 64bf74b8f5
    managedFields:
    - manager: kube-controller-manager
    name: coupons-64bf74b8f5
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: coupons
      uid: e1780b21-21d9-42be-b3d7-a9582589b4a7
    uid: 93528144-ce44-48c5-8ead-63eb37f043fe
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:apps/Deployment:shop/web
    creationTimestamp: '2026-12-25T20:28:22Z'
    labels:
      app: web
      pod-template-hash: 5cc76c7995
    managedFields:
    - manager: kube-controller-manager
    name: web-5cc76c7995
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 9dcbc786-b854-4972-b351-ea2e98ad08e2
    uid: f04be239-508d-489d-baab-f8da2064d0f3
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-25T20:28:26Z'
    generateName: cache-6779754ff5-
    labels:
      app: cache
      pod-template-hash: 6779754ff5
    managedFields:
    - manager: kube-controller-manager
    name: cache-6779754ff5-tq4j2
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: cache-6779754ff5
      uid: fc9480bb-f98d-472e-8008-ca6d69c53050
    uid: fc1b67c0-989e-4efe-ba02-d135b8b5df1a
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-25T20:28:23Z'
    generateName: coupons-64bf74b8f5-
    labels:
      app: coupons
      pod-template-hash: 64bf74b8f5
    managedFields:
    - manager: kube-controller-manager
    name: coupons-64bf74b8f5-7bv7x
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: coupons-64bf74b8f5
      uid: 93528144-ce44-48c5-8ead-63eb37f043fe
    uid: 7313dc60-4bb3-4a7a-93dc-2af987bd9a13
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    generateName: db-
    labels:
      app: db
      apps.kubernetes.io/pod-index: '0'
      controller-revision-hash: db-5cbfc485b
      statefulset.kubernetes.io/pod-name: db-0
    managedFields:
    - manager: kube-controller-manager
    name: db-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 4a92ccb5-aeeb-4b79-aa5d-c4055e11be49
    uid: e21690d6-b05a-4e0d-9a97-d6e05829e3a7
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    generateName: web-5cc76c7995-
    labels:
      app: web
      pod-template-hash: 5cc76c7995
    managedFields:
    - manager: kube-controller-manager
    name: web-5cc76c7995-z7sc2
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-5cc76c7995
      uid: f04be239-508d-489d-baab-f8da2064d0f3
    uid: f9a835c4-a498-43ee-9097-3b578ae358f5
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - manager: kube-controller-manager
    name: data-db-0
    namespace: shop
    uid: a684a71b-3304-449e-a554-8436db4610c8
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: shop:apps/StatefulSet:shop/db
    creationTimestamp: '2026-12-25T20:28:22Z'
    labels:
      app: db
      controller.kubernetes.io/hash: 5cbfc485b
    managedFields:
    - manager: kube-controller-manager
    name: db-5cbfc485b
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 4a92ccb5-aeeb-4b79-aa5d-c4055e11be49
    uid: 24ba28d6-9427-4d3f-92ca-4042765290be
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: search:/Service:search/index
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: index
    namespace: search
    uid: 436071dd-7519-4e9d-be6a-7e3cea34e5d1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: search:apps/Deployment:search/index
    creationTimestamp: '2026-12-25T20:28:22Z'
    managedFields:
    - manager: argocd-controller
    name: index
    namespace: search
    uid: 10ea3156-8d31-4dc5-b009-6f61dd988262
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: search:apps/Deployment:search/index
    creationTimestamp: '2026-12-25T20:28:22Z'
    labels:
      app: index
      pod-template-hash: '7846779979'
    managedFields:
    - manager: kube-controller-manager
    name: index-7846779979
    namespace: search
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: index
      uid: 10ea3156-8d31-4dc5-b009-6f61dd988262
    uid: 09756b38-8480-4916-a980-28f648d8eaad
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-25T20:28:22Z'
    generateName: index-7846779979-
    labels:
      app: index
      pod-template-hash: '7846779979'
    managedFields:
    - manager: kube-controller-manager
    name: index-7846779979-ll28t
    namespace: search
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: index-7846779979
      uid: 09756b38-8480-4916-a980-28f648d8eaad
    uid: dce152f4-dbe9-418d-b91e-d9526098e2a6
kind: List
