# Zalando's operator deletes a database's claims, though only the StatefulSet's name ties them to it.
# run: impact postgresql/erased -n shop --fail-on dangers --complete
# expect: exit 1
# expect: PersistentVolumeClaim/shop/pgdata-erased-0 DataLoss
# run: impact postgresql/retained -n shop --fail-on dangers --complete
# expect: exit 0
---
{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {namespace: shop, name: erased}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: erased},
 spec: {volumeClaimTemplates: [{metadata: {name: pgdata}}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: pgdata-erased-0}, spec: {volumeName: pgdata-erased-0}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pgdata-erased-0},
 spec: {claimRef: {namespace: shop, name: pgdata-erased-0}, persistentVolumeReclaimPolicy: Delete}}
---
{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {namespace: shop, name: retained}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: retained},
 spec: {volumeClaimTemplates: [{metadata: {name: pgdata}}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: pgdata-retained-0}, spec: {volumeName: pgdata-retained-0}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pgdata-retained-0},
 spec: {claimRef: {namespace: shop, name: pgdata-retained-0}, persistentVolumeReclaimPolicy: Retain}}
