# Percona's operator deletes a database's claims only if that has the finalizer which asks for it.
# run: impact perconaxtradbcluster/erased -n shop --fail-on dangers --complete
# expect: exit 1
# expect: PersistentVolumeClaim/shop/datadir-erased-0 DataLoss
# run: impact perconaxtradbcluster/kept -n shop --fail-on dangers --complete
# expect: exit 0
---
{apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, metadata: {namespace: shop, name: erased, uid: erased, finalizers: [percona.com/delete-pxc-pvc]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: erased,
 ownerReferences: [{apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, name: erased, uid: erased}]},
 spec: {volumeClaimTemplates: [{metadata: {name: datadir}}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: datadir-erased-0}, spec: {volumeName: datadir-erased-0}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: datadir-erased-0},
 spec: {claimRef: {namespace: shop, name: datadir-erased-0}, persistentVolumeReclaimPolicy: Delete}}
---
{apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, metadata: {namespace: shop, name: kept, uid: kept, finalizers: [percona.com/delete-pxc-pods-in-order]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: kept,
 ownerReferences: [{apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, name: kept, uid: kept}]},
 spec: {volumeClaimTemplates: [{metadata: {name: datadir}}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: datadir-kept-0}, spec: {volumeName: datadir-kept-0}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: datadir-kept-0},
 spec: {claimRef: {namespace: shop, name: datadir-kept-0}, persistentVolumeReclaimPolicy: Delete}}
