# Strimzi gives a claim an owner only under `deleteClaim: true`.
# run: impact kafkanodepool/erased -n shop --fail-on dangers --complete
# expect: exit 1
# expect: PersistentVolumeClaim/shop/data-erased DataLoss
# run: impact kafkanodepool/kept -n shop --fail-on dangers --complete
# expect: exit 0
---
{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, metadata: {namespace: shop, name: erased, uid: erased},
 spec: {storage: {type: persistent-claim, deleteClaim: true}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-erased,
 ownerReferences: [{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, name: erased, uid: erased}]}, spec: {volumeName: data-erased}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: data-erased},
 spec: {claimRef: {namespace: shop, name: data-erased}, persistentVolumeReclaimPolicy: Delete}}
---
{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, metadata: {namespace: shop, name: kept, uid: kept},
 spec: {storage: {type: persistent-claim}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-kept}, spec: {volumeName: data-kept}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: data-kept},
 spec: {claimRef: {namespace: shop, name: data-kept}, persistentVolumeReclaimPolicy: Delete}}
